// The marks that skelc writes into the user's text. A translated file includes this before anything else, so
// it includes nothing.
//
// The end of a translated file must tell types apart, and take addresses, that have no name there. A mark
// defines a friend function where the type or variable is in scope; the end of the file calls it.
#pragma once

// Compilers take a friend that is not a template, or is never defined, for a mistake.
#pragma GCC system_header

// A name of the user's that CUDA's headers have too.
#ifdef __CUDACC__
#define SKEL_OWN(name) skelOwn_##name
#else
#define SKEL_OWN(name) name
#endif

namespace skel::detail {

struct Call;
struct Member;
struct Program;

// These spell any type with its parts inside angle brackets.
template <class T> using ConstOf = const T;
template <class T> using PointerTo = T*;
template <class T> using ReferenceTo = T&;
template <class T> using RvalueReferenceTo = T&&;
template <class Class, class T> using MemberOf = T Class::*;
template <class T, decltype(sizeof 0) Size> using ArrayOf = T[Size];
template <class Result, class... Parameters> using FunctionOf = Result(Parameters...);
template <class Result, class... Parameters> using NoexceptFunctionOf = Result(Parameters...) noexcept;

template <class Function> constexpr Function* overload(Function* function) { return function; }

template <class T> const void* untyped(T* pointer) {
  return const_cast<const void*>(reinterpret_cast<const volatile void*>(pointer));
}

/// Numbers in one file say nothing about another, so nothing that depends on them has linkage.
namespace {  // NOLINT(cert-dcl59-cpp, misc-anonymous-namespace-in-header)

/// A skeleton call. The end of the file defines `program`, which is null if no device can run the functions.
template <int Number> struct Site {
  template <class Job> static const Program* program(const void* const* functions);
  /// Null unless the call may be fused.
  template <class Job> static const Member* member();
  /// Only a call that has pointers needs its sequential meaning compiled.
  template <class Work> static void followPointers(const Call& call, const Work& sequentially);
};

/// A lambda, class or variable, and the arguments of the templates around it.
template <int Number, class... Arguments> struct Tag {};
template <auto...> struct Constants {};
template <class...> struct Pack {};
template <template <class...> class...> struct Templates {};

template <class Key> struct Hook {
  friend constexpr auto boundTo(Hook);
};

/// Once instantiated, makes Bound<Key> the Value. A second Value for a Key is a compile error.
template <class Key, class Value> struct Bind {
  friend constexpr auto boundTo(Hook<Key>) { return static_cast<Value*>(nullptr); }
};

template <class Key, class Value, decltype(sizeof 0) = sizeof(Hook<Key>) + sizeof(Bind<Key, Value>)>
inline constexpr bool bind = true;

template <class T> T pointeeOf(T*);
template <class Key> auto findBound(int) -> decltype(detail::pointeeOf(boundTo(Hook<Key>{})));
template <class Key> void findBound(...);
/// Void if nothing is bound to the Key.
template <class Key> using Bound = decltype(findBound<Key>(0));

/// Once an Expose is instantiated, be it after this call, `exposedAddress(Exposed<Key>{})` gives its Pointer.
template <class Key> struct Exposed {
  friend const void* exposedAddress(Exposed);
};
template <class Key, auto Pointer> struct Expose : Exposed<Key> {
  friend const void* exposedAddress(Exposed<Key>) { return detail::untyped(Pointer); }
};
template <class Key, class Lambda> struct ExposeLambda : Exposed<Key> {
  friend const void* exposedAddress(Exposed<Key>) { return detail::untyped(+Lambda{}); }
};

/// Wraps a lambda, to give its type a tag.
template <class Mark, class Lambda, bool = bind<Lambda, Mark>> constexpr Lambda tagged(Lambda&& lambda) {
  return static_cast<Lambda&&>(lambda);
}

/// Wraps a lambda, to expose the function that it converts to.
template <class Mark, class Lambda, auto = sizeof(ExposeLambda<Mark, Lambda>)> constexpr Lambda exposed(
    Lambda&& lambda) {
  return static_cast<Lambda&&>(lambda);
}

}  // namespace
}  // namespace skel::detail
