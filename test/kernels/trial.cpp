#include "trial.hpp"

#include "definition.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace skel::test {
namespace {

using detail::Access;
using detail::ScheduleKind;
using detail::Step;
using detail::StepKind;

/// Random bytes between random margins, in the device's memory and in a copy that says what to expect.
class Buffer {
 public:
  Buffer(Device& device, std::size_t bytes, std::size_t offset = 0)
      : device_(device),
        start_(margin + offset),
        size_(start_ + bytes + margin),
        actual_(device.allocate(size_)),
        expected_(hostDevice()->allocate(size_)) {
    static std::mt19937_64 random;
    for (std::size_t i = 0; i < size_; i += sizeof(std::uint64_t)) {
      const std::uint64_t bits = random();
      std::memcpy(expected_.get() + i, &bits, std::min(sizeof bits, size_ - i));
    }
    upload();
  }

  [[nodiscard]] std::byte* actual() const { return actual_.get() + start_; }
  [[nodiscard]] std::byte* expected() const { return expected_.get() + start_; }
  void upload() const { device_.copy(actual_.get(), expected_.get(), size_); }

  void expectAgreement(const std::string& name, std::size_t elementSize) const {
    ByteVector found(size_);
    device_.copy(found.data(), actual_.get(), size_);
    const auto wrong = std::mismatch(found.begin(), found.end(), expected_.get()).first;
    if (wrong == found.end()) return;
    const std::ptrdiff_t byte = wrong - found.begin() - static_cast<std::ptrdiff_t>(start_);
    ADD_FAILURE() << name << " is wrong at byte " << byte << ", with elements of " << elementSize << " bytes";
  }

 private:
  static constexpr std::size_t margin = 256;
  Device& device_;
  std::size_t start_;
  std::size_t size_;
  std::shared_ptr<std::byte> actual_;
  std::shared_ptr<std::byte> expected_;
};

class Call {
 public:
  Call(Device& device, const Case& tested, const Trial& trial)
      : device_(device),
        case_(tested),
        trial_(trial),
        schedule_(tested.schedule),
        size_(tested.accumulatorSize),
        argBlock_(device, tested.traits.argBlockSize),
        failure_(device, sizeof(std::uint32_t)) {
    for (const OperandShape& shape : tested.operands) addBuffer(shape.size * trial.count, shape.align);
    if (schedule_ != ScheduleKind::map) {
      addBuffer(schedule_ == ScheduleKind::reduce ? size_ : size_ * trial.count, tested.accumulatorAlign);
    }
    if (trial.inPlace) buffers_.back() = buffers_.front();

    const ImageHeader header{trial.first + trial.count};
    std::memcpy(argBlock_.expected(), &header, sizeof header);
    if (tested.traits.hasInit && size_ >= 8) {
      const std::uint32_t taggedEnd = 1;
      std::memcpy(init() + sizeof taggedEnd, &taggedEnd, sizeof taggedEnd);
    }
    argBlock_.upload();
    std::memset(failure_.expected(), noFailure, sizeof(std::uint32_t));
    failure_.upload();
  }

  void run() {
    if (trial_.chunkShift) {
      runInChunks(*trial_.chunkShift);
    } else {
      const StepKind kind = schedule_ == ScheduleKind::map      ? StepKind::map
                            : schedule_ == ScheduleKind::reduce ? StepKind::reduce
                                                                : StepKind::scan;
      runPart({.kind = kind, .count = trial_.count, .out = buffers_.back()->actual()});
    }
  }

  void verify() {
    std::vector<ByteVector> terms;
    terms.reserve(trial_.count);
    for (std::size_t i = 0; i < trial_.count; ++i) terms.push_back(expectElement(i));
    if (schedule_ != ScheduleKind::map) expectResults(std::move(terms));
    ASSERT_EQ(definitionFailure_, noFailure);

    failure_.expectAgreement("the failure flag", sizeof(std::uint32_t));
    if (schedule_ == ScheduleKind::reduce && device_.isGpu())
      std::memcpy(flagBefore(buffers_.back()->expected()), &ticket, sizeof ticket);
    for (std::size_t k = 0; k < case_.operands.size(); ++k) {
      buffers_[k]->expectAgreement("operand " + std::to_string(k), case_.operands[k].size);
    }
    if (schedule_ != ScheduleKind::map) buffers_.back()->expectAgreement("the result", size_);
  }

 private:
  void addBuffer(std::size_t bytes, std::size_t align) {
    const bool misaligned = (trial_.misaligned >> buffers_.size() & 1U) != 0;
    buffers_.push_back(std::make_shared<Buffer>(device_, bytes, misaligned ? align : 0));
  }

  [[nodiscard]] std::byte* init() const { return argBlock_.expected() + case_.traits.initOffset; }
  detail::Context context() { return {argBlock_.expected(), &definitionFailure_}; }

  /// Step::done is the last whole word before the result, so a misaligned one may share its store.
  static std::byte* flagBefore(std::byte* result) {
    return result - reinterpret_cast<std::uintptr_t>(result) % sizeof ticket - sizeof ticket;
  }

  /// Fills in what every step of the call shares.
  void runPart(Step step) {
    std::vector<void*> operands;
    for (const OperandShape& shape : case_.operands) {
      std::byte* first = buffers_[operands.size()]->actual() + step.first * shape.size;
      operands.push_back(shape.access == Access::index ? nullptr : first);
    }
    const bool onTotals = step.kind == StepKind::reduceTotals || step.kind == StepKind::prefixTotals;
    step.operands = onTotals ? nullptr : operands.data();
    step.first += trial_.first;
    step.argBlock = case_.traits.argBlockInMemory ? argBlock_.actual() : argBlock_.expected();
    step.failure = reinterpret_cast<std::uint32_t*>(failure_.actual());
    step.done = reinterpret_cast<std::uint32_t*>(flagBefore(buffers_.back()->actual()));
    step.ticket = ticket;
    device_.run(case_, step);
  }

  void runInChunks(std::uint8_t shift) {
    const std::size_t chunks = ((trial_.count - 1) >> shift) + 1;
    const std::size_t split = (chunks / 3) << shift;
    const auto runBoth = [&](StepKind kind, const auto& complete) {
      for (const auto& [first, end] : {std::pair{split, trial_.count}, std::pair{std::size_t{0}, split}}) {
        Step step{.kind = kind, .chunkShift = shift, .first = first, .count = end - first};
        complete(step);
        if (step.count != 0) runPart(step);
      }
    };
    if (schedule_ == ScheduleKind::map) return runBoth(StepKind::map, [](Step& /*step*/) {});

    const Buffer totals(device_, chunks * size_);
    const auto ownTotals = [&](const Step& step) { return totals.actual() + (step.first >> shift) * size_; };
    std::byte* out = buffers_.back()->actual();
    runBoth(StepKind::chunkTotals, [&](Step& step) { step.out = ownTotals(step); });
    if (schedule_ == ScheduleKind::reduce) {
      runPart({.kind = StepKind::reduceTotals, .count = chunks, .out = out, .totals = totals.actual()});
    } else {
      runPart({.kind = StepKind::prefixTotals, .count = chunks, .totals = totals.actual()});
      runBoth(StepKind::scan, [&](Step& step) {
        step.out = out + step.first * size_;
        step.totals = ownTotals(step);
      });
    }
    device_.copy(totals.expected(), totals.actual(), chunks * size_);
    totals.expectAgreement("the memory around the totals", size_);
  }

  /// Runs element `i` on the expected operands, and returns its term.
  ByteVector expectElement(std::size_t i) {
    std::uint64_t index = trial_.first + i;
    ByteVector term(size_);
    std::vector<ByteVector> discarded;
    std::vector<void*> arguments;
    for (const OperandShape& shape : case_.operands) {
      std::byte* element = buffers_[arguments.size()]->expected() + i * shape.size;
      if (schedule_ != ScheduleKind::map && schedule_ != ScheduleKind::reduce) {
        element = discarded.emplace_back(element, element + shape.size).data();
      }
      arguments.push_back(shape.access == Access::index ? static_cast<void*>(&index) : element);
    }
    arguments.push_back(term.data());
    case_.element(context(), arguments.data());
    return term;
  }

  void expectResults(std::vector<ByteVector> terms) {
    std::optional<ByteVector> start;
    if (case_.traits.hasInit) start.emplace(init(), init() + size_);
    const Definition<ByteVector> definition(
        std::move(terms), start, [&](const auto& left, const auto& right) {
          ByteVector result(size_);
          case_.combine(context(), left.data(), right.data(), result.data());
          return result;
        });
    std::byte* out = buffers_.back()->expected();
    for (const ByteVector& result : schedule_ == ScheduleKind::reduce
                                        ? std::vector<ByteVector>{definition.reduce()}
                                        : definition.scan(case_.isInclusive)) {
      out = std::copy(result.begin(), result.end(), out);
    }
  }

  static constexpr std::uint32_t ticket = 12345;

  Device& device_;
  const Case& case_;
  Trial trial_;
  ScheduleKind schedule_;
  std::size_t size_;
  Buffer argBlock_;
  Buffer failure_;
  std::uint32_t definitionFailure_ = noFailure;
  /// The operands, then the result of a reduction or scan.
  std::vector<std::shared_ptr<Buffer>> buffers_;
};

}  // namespace

void check(Device& device, const Case& tested, const Trial& trial) {
  SCOPED_TRACE(testing::Message() << "count " << trial.count << ", chunk shift "
                                  << (trial.chunkShift ? std::to_string(*trial.chunkShift) : "none")
                                  << ", misaligned " << trial.misaligned);
  Call call(device, tested, trial);
  call.run();
  call.verify();
}

}  // namespace skel::test
