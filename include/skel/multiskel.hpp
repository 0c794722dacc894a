// The interface of the MultiSkel paper, over the same runtime as <skel/skel.hpp>.
//
// A pointer from cuAlloc is a handle: it names a vector and cannot be dereferenced. Each call works on the
// first `n` elements. An unknown or freed handle, or an `n` past the vector's size, throws skel::Error.
#pragma once

#include <skel/detail/front/handles.hpp>
#include <skel/skel.hpp>

namespace multiskel {

/// Does nothing: the runtime starts at the first call.
inline void cuInit() {}

/// Frees every vector.
inline void cuFinalize() { skel::detail::Handles::all().releaseAll(); }

/// A vector of `n` elements whose bytes are zero.
template <class T> T* cuAlloc(std::size_t n, skel::detail::Where where = skel::detail::Where::caller()) {
  return skel::detail::Handles::all().allocate<T>(where, n);
}

inline void cuFree(const void* vector, skel::detail::Where where = skel::detail::Where::caller()) {
  skel::detail::Handles::all().release(where, vector);
}

template <class T>
void cuSetVector(std::size_t n, const T* host, T* vector,
                 skel::detail::Where where = skel::detail::Where::caller()) {
  auto& storage = *skel::detail::writeHandle(where, vector, n).storage;
  if (n != 0) storage.write(0, n, skel::detail::hostPointer(where, host));
}

template <class T>
void cuGetVector(std::size_t n, const T* vector, T* host,
                 skel::detail::Where where = skel::detail::Where::caller()) {
  const auto& storage = *skel::detail::readHandle(where, vector, n).storage;
  if (n != 0) storage.read(0, n, skel::detail::hostPointer(where, host));
}

template <class Site = skel::detail::Unmarked, class F, class A, class R>
void cuMap(F&& f, std::size_t n, const A* in, R* out,
           skel::detail::Where where = skel::detail::Where::caller()) {
  namespace detail = skel::detail;
  auto&& function = detail::asObject(f);
  detail::mapInto<Site>(where, function, detail::writeHandle(where, out, n),
                        detail::readHandle(where, in, n));
}

template <class Site = skel::detail::Unmarked, class F, class A, class B, class R>
void cuZipWith(F&& f, std::size_t n, const A* a, const B* b, R* out,
               skel::detail::Where where = skel::detail::Where::caller()) {
  namespace detail = skel::detail;
  auto&& function = detail::asObject(f);
  detail::mapInto<Site>(where, function, detail::writeHandle(where, out, n), detail::readHandle(where, a, n),
                        detail::readHandle(where, b, n));
}

template <class Site = skel::detail::Unmarked, class Op, class A, class R>
void cuScan(Op&& op, std::size_t n, const A* in, R* out,
            skel::detail::Where where = skel::detail::Where::caller()) {
  namespace detail = skel::detail;
  auto&& combine = detail::asObject(op);
  detail::scanInto<Site>(where, combine, detail::NoInit{}, detail::writeHandle(where, out, n),
                         detail::readHandle(where, in, n));
}

template <class Site = skel::detail::Unmarked, class Op, class A, class R>
void cuReduce(Op&& op, std::size_t n, const A* in, R* result,
              skel::detail::Where where = skel::detail::Where::caller()) {
  namespace detail = skel::detail;
  auto&& combine = detail::asObject(op);
  *detail::hostPointer(where, result) = detail::reduceAll<Site>(
      where, detail::identity, combine, detail::NoInit{}, detail::readHandle(where, in, n));
}

template <class Site = skel::detail::Unmarked, class F, class Op, class A, class R>
void cuMapReduce(F&& f, Op&& op, std::size_t n, const A* in, R* result,
                 skel::detail::Where where = skel::detail::Where::caller()) {
  namespace detail = skel::detail;
  auto&& function = detail::asObject(f);
  auto&& combine = detail::asObject(op);
  *detail::hostPointer(where, result) =
      detail::reduceAll<Site>(where, function, combine, detail::NoInit{}, detail::readHandle(where, in, n));
}

template <class Site = skel::detail::Unmarked, class F, class Op, class A, class B, class R>
void cuZipWithReduce(F&& f, Op&& op, std::size_t n, const A* a, const B* b, R* result,
                     skel::detail::Where where = skel::detail::Where::caller()) {
  namespace detail = skel::detail;
  auto&& function = detail::asObject(f);
  auto&& combine = detail::asObject(op);
  *detail::hostPointer(where, result) =
      detail::reduceAll<Site>(where, function, combine, detail::NoInit{}, detail::readHandle(where, a, n),
                              detail::readHandle(where, b, n));
}

}  // namespace multiskel
