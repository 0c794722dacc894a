// The vocabulary of the host code at the end of a translated file: its Programs, the functions that fill
// their argument blocks, and the choice of a Program for each call.
#pragma once

#include <skel/detail/contract/call.hpp>
#include <skel/detail/contract/formula.hpp>
#include <skel/detail/contract/fusion.hpp>
#include <skel/detail/front/execute.hpp>
#include <skel/detail/translated/bindings.hpp>
#include <skel/detail/translated/host_kernels.hpp>
#include <skel/detail/translated/inspections.hpp>
#include <skel/detail/translated/sites.hpp>

#include <initializer_list>

#define SKEL_DISAGREEMENT                                                                                \
  "this compiler and skelc lay out the function object differently: give both the same flags, and keep " \
  "lambdas out of #pragma pack"

namespace skel::detail {

/// The address of a global that is a reference stands for the reference.
struct Reference {
  const void* target;
};

/// An object that a launch reads from.
class HostObject {
 public:
  explicit HostObject(const void* address) : address_(static_cast<const std::byte*>(address)) {}
  explicit HostObject(Reference reference) : HostObject(static_cast<const void*>(&reference_)) {
    reference_ = reference;
  }
  HostObject(const HostObject&) = delete;
  HostObject& operator=(const HostObject&) = delete;
  ~HostObject() = default;

  operator const std::byte*() const { return address_; }

 private:
  const std::byte* address_;
  Reference reference_{};
};

inline const void* follow(const void* pointer) {
  const void* target = nullptr;
  __builtin_memcpy(static_cast<void*>(&target), pointer, sizeof target);
  return target;
}

template <std::size_t Size> alignas(64) inline constinit std::byte absentObject[Size + 1] = {};

/// A pointer that the function only follows under some condition may be null or lead nowhere. Zeros then
/// stand in.
template <std::size_t Size> const void* followIfPresent(const void* pointer) {
  const void* const target = follow(pointer);
  return isReadable(target, Size) ? target : absentObject<Size>;
}

inline void carry(std::byte* to, const std::byte* from, std::size_t size) {
  __builtin_memcpy(to, from, size);
}

/// `Sum` is one of those in lowered/sums.hpp.
template <class Sum> Variable variableFor(const std::byte* address) {
  return {const_cast<std::byte*>(address), sizeof(typename Sum::Value), Sum::deliver};
}

inline bool isPointerTo(const void* pointer, const void* function) {
  return function != nullptr && follow(pointer) == function;
}

struct NumberedFunction {
  const void* address;
  std::uintptr_t number;
};

/// Replaces a function pointer in an argument block by the number that devices know the function by. Any
/// other keeps its address, which is larger than every number.
inline void numberFunction(std::byte* pointer, std::initializer_list<NumberedFunction> functions) {
  for (const NumberedFunction& function : functions) {
    if (!isPointerTo(pointer, function.address)) continue;
    __builtin_memcpy(pointer, &function.number, sizeof function.number);
    return;
  }
}

template <class Operands> struct AccessesOf;
template <class... Operands> struct AccessesOf<TypeList<Operands...>> {
  static constexpr Access all[sizeof...(Operands)] = {Operands::access...};
};

template <class Body>
constexpr Program programOf(std::uint64_t id, GpuKernel gpu, std::span<const char* const> failures,
                            decltype(Program::capture) capture, std::span<const Relocation> relocations,
                            decltype(Program::bind) bind, std::size_t bindingCount,
                            const char* origin = nullptr, Effects effects = {}) {
  using Accumulator = TotalOf<Body>;
  Program program;
  program.id = id;
  program.traits = Body::traits;
  program.schedule = Body::Pattern::descriptor.schedule;
  program.cost = Body::Pattern::descriptor.cost;
  program.accumulatorSize = sizeof(Accumulator);
  program.accumulatorAlign = alignof(Accumulator);
  program.capture = capture;
  program.relocations = relocations;
  program.failures = failures;
  program.bind = bind;
  program.bindingCount = bindingCount;
  program.effects = effects;
  program.origin = origin;
  program.accesses = AccessesOf<typename Body::Operands>::all;
  program.host = runOnHost<Body>;
  program.gpu = gpu;
  if constexpr (takesWindow<Body>) program.window = &Body::window;
  return program;
}

namespace {  // NOLINT(cert-dcl59-cpp, misc-anonymous-namespace-in-header)

/// Specialised for each Site.
template <int Number> struct Choice;

template <int Number> template <class Job> const Program* Site<Number>::program(
    const void* const* functions) {
  return Choice<Number>::template of<Job>(functions);
}

template <int Number> template <class Job> const Member* Site<Number>::member() {
  return Choice<Number>::member;
}

template <int Number> template <class Work> void Site<Number>::followPointers(const Call& call,
                                                                              const Work& sequentially) {
  if constexpr (Choice<Number>::followsPointers) {
    if (const char* const reason = runWithPointers(call))
      runOnHostBecause<Site>(reason, call.where, sequentially);
  }
}

template <int Site, int Instance> struct InstanceOfCall {};

template <class Job, std::size_t... Sizes> inline constexpr bool hasFunctionSizes =
    std::is_same_v<typename Job::FunctionSizes, std::index_sequence<Sizes...>>;

/// Fails to compile where this compiler and skelc see different programs: if a call has an instance that
/// skelc did not see, or a function object has another size.
template <class Job, int Site, int Instance, std::size_t... Sizes>
inline constexpr bool isAsTranslated =
    bind<InstanceOfCall<Site, Instance>, Job> && hasFunctionSizes<Job, Sizes...>;

}  // namespace
}  // namespace skel::detail
