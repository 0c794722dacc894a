// The marks that skelc writes into the user's text. A translated file includes this before anything else, so
// it includes nothing.
//
// The end of a translated file must tell types apart, and take addresses, that have no name there. A mark
// defines a friend function where the type or variable is in scope; the end of the file calls it.
#pragma once

#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC system_header  // g++ takes friends that are not templates for a mistake.
#endif

namespace skel::detail {

struct Program;

// These spell any type with its parts inside angle brackets.
template <class T> using ConstOf = const T;
template <class T> using PointerTo = T*;
template <class T> using ReferenceTo = T&;
template <class T> using RvalueReferenceTo = T&&;
template <class T, decltype(sizeof 0) Size> using ArrayOf = T[Size];
template <class Result, class... Parameters> using FunctionOf = Result(Parameters...);
template <class Result, class... Parameters> using NoexceptFunctionOf = Result(Parameters...) noexcept;

template <class T> const void* untyped(T* pointer) {
  return const_cast<const void*>(reinterpret_cast<const volatile void*>(pointer));
}

/// Numbers in one file say nothing about another, so nothing that depends on them has linkage.
namespace {  // NOLINT(cert-dcl59-cpp, misc-anonymous-namespace-in-header)

/// A skeleton call. The end of the file defines `program`, which is null if no device can run the functions.
template <int Number> struct Site {
  template <class Job> static const Program* program(const void* const* functions);
};

/// A lambda, class or variable, and the arguments of the templates around it.
template <int Number, class... Arguments> struct Tag {};
template <auto...> struct Constants {};
template <class...> struct Pack {};

template <class Key> struct Slot {
#ifdef __CUDACC__
#pragma nv_diag_suppress declared_but_not_referenced, function_declared_but_not_defined
#endif
  friend constexpr auto boundTo(Slot);
};

/// Once instantiated, makes Bound<Key> the Value. A second Value for a Key is a compile error.
template <class Key, class Value> struct Bind {
  friend constexpr auto boundTo(Slot<Key>) { return static_cast<Value*>(nullptr); }
};

template <class Key, class Value, decltype(sizeof 0) = sizeof(Slot<Key>) + sizeof(Bind<Key, Value>)>
inline constexpr bool bind = true;

template <class T> T pointeeOf(T*);
template <class Key> auto findBound(int) -> decltype(detail::pointeeOf(boundTo(Slot<Key>{})));
template <class Key> void findBound(...);
/// Void if nothing is bound to the Key.
template <class Key> using Bound = decltype(findBound<Key>(0));

template <auto Pointer> struct Address {
  static constexpr auto value = Pointer;
};

/// Wraps a lambda, to give its type a tag.
template <class Mark, class Lambda, bool = bind<Lambda, Mark>> constexpr Lambda tagged(Lambda&& lambda) {
  return static_cast<Lambda&&>(lambda);
}

/// Wraps a lambda, to make its type reachable from a tag.
template <class Mark, class Lambda, bool = bind<Mark, Lambda>> constexpr Lambda exposed(Lambda&& lambda) {
  return static_cast<Lambda&&>(lambda);
}

}  // namespace
}  // namespace skel::detail
