// The vocabulary of the host code at the end of a translated file: its Programs, the functions that fill
// their images, and the choice of a Program for each call.
#pragma once

#include <skel/cpu/kernels.hpp>
#include <skel/detail/bindings.hpp>
#include <skel/detail/call.hpp>
#include <skel/detail/entries.hpp>
#include <skel/detail/fusion.hpp>
#include <skel/detail/sites.hpp>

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

inline void carry(std::byte* to, const std::byte* from, std::size_t size) {
  __builtin_memcpy(to, from, size);
}

inline bool pointsTo(const void* pointer, const void* function) {
  return function != nullptr && follow(pointer) == function;
}

struct NumberedFunction {
  const void* address;
  std::uintptr_t number;
};

/// Replaces a function pointer in an image by the number that devices know the function by.
inline void numberFunction(std::byte* pointer, std::initializer_list<NumberedFunction> functions) {
  std::uintptr_t number = follow(pointer) == nullptr ? 0 : UINTPTR_MAX;
  for (const NumberedFunction& function : functions) {
    if (pointsTo(pointer, function.address)) number = function.number;
  }
  __builtin_memcpy(pointer, &number, sizeof number);
}

template <class Operands> struct AccessesOf;
template <class... Operands> struct AccessesOf<TypeList<Operands...>> {
  static constexpr Access all[sizeof...(Operands)] = {Operands::access...};
};

template <class Body>
constexpr Program programOf(GpuKernel gpu, std::span<const char* const> failures,
                            decltype(Program::capture) capture, std::span<const Relocation> relocations,
                            decltype(Program::bind) bind, std::size_t bindingCount) {
  using Accumulator =
      std::conditional_t<std::is_void_v<typename Body::Accumulator>, char, typename Body::Accumulator>;
  Program program;
  program.traits = Body::traits;
  program.accumulatorSize = sizeof(Accumulator);
  program.accumulatorAlign = alignof(Accumulator);
  program.capture = capture;
  program.relocations = relocations;
  program.failures = failures;
  program.bind = bind;
  program.bindingCount = bindingCount;
  program.accesses = AccessesOf<typename Body::Operands>::all;
  program.host = runOnHost<Body>;
  program.gpu = gpu;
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

template <class Entry> inline constexpr std::size_t callableSize = 0;
template <template <class...> class Entry, class F, class... Rest> inline constexpr std::size_t
    callableSize<Entry<F, Rest...>> = sizeof(F);

template <int Site, int Instance> struct InstanceOfCall {};

/// Fails to compile where this compiler and skelc see different programs: if a call has an instance that
/// skelc did not see, or a function object has another size.
template <class Job, int Site, int Instance, std::size_t ElementSize, std::size_t FoldSize = 0>
inline constexpr bool isAsTranslated =
    bind<InstanceOfCall<Site, Instance>, Job> && callableSize<typename Job::ElementEntry> == ElementSize &&
    callableSize<typename Job::FoldEntry> == FoldSize;

}  // namespace
}  // namespace skel::detail
