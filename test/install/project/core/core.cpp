// lint flags: -DFACTOR=2
#include "core.h"

#include <skel/skel.hpp>

#include "weight.h"

#include <functional>

unsigned count();

std::size_t weightedSum() {
  return skel::mapReduce([](std::size_t i) { return FACTOR * weight * i; }, std::plus<>{},
                         skel::indices(count()));
}

std::size_t deviceCount() { return skel::devices().size(); }
