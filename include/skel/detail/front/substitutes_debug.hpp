// What -D_GLIBCXX_DEBUG has in the C++ library. On a device no container changes its size, so an iterator
// only needs to know its own, and is in no list.
#pragma once

#ifdef _GLIBCXX_DEBUG
#include <debug/safe_base.h>

// NOLINTBEGIN(misc-definitions-in-headers, readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {

void skelSubstitute__ZN11__gnu_debug19_Safe_iterator_base9_M_attachEPNS_19_Safe_sequence_baseEb(
    __gnu_debug::_Safe_iterator_base* iterator, __gnu_debug::_Safe_sequence_base* container,
    bool /*isConstant*/) {
  iterator->_M_sequence = container;
}
void skelSubstitute__ZN11__gnu_debug19_Safe_iterator_base9_M_detachEv(
    __gnu_debug::_Safe_iterator_base* iterator) {
  iterator->_M_sequence = nullptr;
}
bool skelSubstitute__ZNK11__gnu_debug19_Safe_iterator_base11_M_singularEv(
    const __gnu_debug::_Safe_iterator_base* iterator) {
  return iterator->_M_sequence == nullptr;
}
bool skelSubstitute__ZNK11__gnu_debug19_Safe_iterator_base14_M_can_compareERKS0_(
    const __gnu_debug::_Safe_iterator_base* /*left*/, const __gnu_debug::_Safe_iterator_base* /*right*/) {
  return true;
}
}
// NOLINTEND(misc-definitions-in-headers, readability-identifier-naming, bugprone-reserved-identifier)
#endif
