// How several devices come by overlapping ranges of one container. Plain values.
//
// Each element has one home among the devices that want it. The homes get their elements first, and the
// others then all copy from the homes at once. So each element is uploaded once, and every link has work.
#pragma once

#include "plan/coherence.hpp"

#include <span>

namespace skel::detail {

struct Need {
  Holder holder = Holder::host;
  Range wanted;
  /// Where the part starts that this holder most likely has already. It rises from one holder to the next.
  std::size_t blockBegin = 0;
};
using Needs = InlineVector<Need, 8>;

/// For each need, the part of it that it is home to.
InlineVector<Range, 8> planHomes(std::span<const Need> needs, std::size_t elementSize);

}  // namespace skel::detail
