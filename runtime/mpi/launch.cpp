#include "mpi/launch.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <functional>
#include <optional>

namespace skel::detail::mpi {
namespace {

/// The program or one of its shared libraries, as this process has loaded it.
struct Module {
  /// Empty for the program.
  std::string_view path;
  std::uintptr_t base = 0;
  std::span<const ElfW(Phdr)> segments;

  [[nodiscard]] bool holds(std::uintptr_t address) const {
    return std::ranges::any_of(segments, [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && address - base - segment.p_vaddr < segment.p_memsz;
    });
  }

  /// Of the segments' sizes, and of the notes, which hold the linker's build id.
  [[nodiscard]] std::size_t fingerprint() const {
    const auto hash = [](std::uintptr_t address, std::size_t bytes) {
      return std::hash<std::string_view>{}({reinterpret_cast<const char*>(address), bytes});
    };
    std::size_t sum = hash(reinterpret_cast<std::uintptr_t>(segments.data()), segments.size_bytes());
    for (const auto& segment : segments) {
      if (segment.p_type == PT_NOTE) sum += hash(base + segment.p_vaddr, segment.p_filesz);
    }
    return sum;
  }
};

std::optional<Module> findModule(const std::function<bool(const Module&)>& isWanted) {
  struct Search {
    const std::function<bool(const Module&)>& isWanted;
    std::optional<Module> found;
  } search{isWanted, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        auto& own = *static_cast<Search*>(data);
        const Module module{info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}};
        if (own.isWanted(module)) own.found = module;
        return own.found ? 1 : 0;
      },
      &search);
  return search.found;
}

void putProgram(Message& message, const Program* program) {
  const auto address = reinterpret_cast<std::uintptr_t>(program);
  const std::optional<Module> module = findModule([&](const Module& each) { return each.holds(address); });
  if (!module) throw Error("this call's kernels are in no file that another rank could load");
  message.putText(module->path).put(module->fingerprint()).put(address - module->base);
}

const Program* takeProgram(Message& message) {
  const std::string path = message.takeText();
  const auto fingerprint = message.take<std::size_t>();
  const auto find = [&] {
    return findModule([&](const Module& each) { return each.fingerprint() == fingerprint; });
  };
  std::optional<Module> module = find();
  // Rank 0 may have opened a library since it started.
  if (!module && !path.empty() && dlopen(path.c_str(), RTLD_NOW) != nullptr) module = find();
  if (!module) {
    throw Error((path.empty() ? "the program" : path) +
                " is missing here or is another build than rank 0's; give every rank the same files");
  }
  return reinterpret_cast<const Program*>(module->base + message.take<std::uintptr_t>());
}

}  // namespace

void putLaunch(Message& message, const Call& call, const Step& step) {
  putProgram(message, call.program);
  message.put(call.count).put(call.margin).put(step).put(call.operands.size());
  for (std::size_t k = 0; k < call.operands.size(); ++k) {
    const Operand& operand = call.operands[k];
    message.put(Operand{operand.access, operand.elementSize, operand.elementAlign}).put(step.operands[k]);
  }
  for (std::size_t k = 0; k < step.keptCount; ++k)
    message.put(call.kept[k]->elementSize()).put(call.kept[k]->elementAlign()).put(step.kept[k]);
  if (step.sort != nullptr) message.put(*step.sort);
  const Traits& traits = call.program->traits;
  message.putBytes(traits.argBlockInMemory ? step.uniform : step.argBlock, traits.argBlockSize);
}

ReceivedLaunch::ReceivedLaunch(Message& message) {
  call.program = takeProgram(message);
  call.count = message.take<std::size_t>();
  call.margin = message.take<Margin>();
  step = message.take<Step>();
  for (auto left = message.take<std::size_t>(); left != 0; --left) {
    operands_.push_back(message.take<Operand>());
    addresses_.push_back(message.take<void*>());
  }
  call.operands = operands_;
  step.operands = addresses_.data();
  for (std::size_t k = 0; k < step.keptCount; ++k) {
    const auto size = message.take<std::size_t>();
    kept_.push_back(&keptContainers_.emplace_back(size, message.take<std::size_t>()));
    keptAddresses_.push_back(message.take<void*>());
  }
  call.kept = kept_;
  step.kept = keptAddresses_.data();
  if (step.sort != nullptr) step.sort = &(sort_ = message.take<SortStep>());
  const Traits& traits = call.program->traits;
  argBlock_ = HostBytes(traits.argBlockSize + 1, traits.argBlockAlign);
  std::memcpy(argBlock_.get(), message.takeBytes(traits.argBlockSize), traits.argBlockSize);
  step.uniform = argBlock_.get();
  if (!traits.argBlockInMemory) step.argBlock = argBlock_.get();
}

}  // namespace skel::detail::mpi
