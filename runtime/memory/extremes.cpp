#include "memory/extremes.hpp"

#include "memory/placement.hpp"

#include <array>

namespace skel::detail {
namespace {

using Words = std::array<std::int64_t, 4>;
constexpr Words noNumbers{INT64_MAX, INT64_MIN, INT64_MAX, INT64_MIN};

/// `first` is the first of the numbers' elements.
ExtremesQuery queryFor(const Numbers& numbers, const std::byte* first, std::int64_t* extremes) {
  const auto& [source, elements, offset, stride, bytes] = numbers;
  return {.first = first + offset,
          .count = (elements.size() * source->elementSize - offset - bytes) / stride + 1,
          .stride = stride,
          .bytes = static_cast<std::uint32_t>(bytes),
          .isAligned = (source->elementAlign | offset | stride) % bytes == 0,
          .shares = 1,
          .extremes = extremes};
}

Step stepFor(const ExtremesQuery& query) {
  static constexpr void* noOperands[] = {nullptr};
  return {
      .count = query.shares, .operands = noOperands, .argBlock = reinterpret_cast<const std::byte*>(&query)};
}

formulas::Extremes extremesIn(const Words& words) { return {{{words[0], words[1]}, {words[2], words[3]}}}; }

}  // namespace

formulas::Extremes extremesOnHost(const Program& program, const Numbers& numbers, const std::byte* elements) {
  Words words = noNumbers;
  const ExtremesQuery query =
      queryFor(numbers, elements + numbers.elements.begin * numbers.source->elementSize, words.data());
  program.host(stepFor(query));
  return extremesIn(words);
}

formulas::Extremes extremesOnDevice(const Program& program, const Numbers& numbers, std::size_t device,
                                    Where where, Registry& registry) {
  Machine& machine = registry.machine();
  Storage& storage = *numbers.source->storage;
  Placement& placement = registry.placementOf(storage);
  const Holder holder = machine.holderFor(device);
  const Range range = numbers.elements.shifted(numbers.source->first);
  placement.fetch(storage, holder, range);

  machine.claim(device);
  Backend& backend = machine.device(device);
  Words words = noNumbers;
  const Buffer result(backend, sizeof words, alignof(Words));
  ExtremesQuery query = queryFor(numbers, placement.address(storage, holder, range.begin),
                                 reinterpret_cast<std::int64_t*>(result.data()));
  // Each share ends with atomic updates of the same words, and these many fill a large GPU.
  constexpr std::size_t leastPerShare = 256;
  constexpr std::size_t mostShares = std::size_t{1} << 17;
  query.shares = std::clamp<std::size_t>(query.count / leastPerShare, 1, mostShares);
  const Operand index;
  backend.upload(result.data(), reinterpret_cast<const std::byte*>(&words), sizeof words);
  machine.run(device, {.where = where, .program = &program, .count = query.shares, .operands = {&index, 1}},
              stepFor(query));
  backend.download(reinterpret_cast<std::byte*>(&words), result.data(), sizeof words);
  return extremesIn(words);
}

}  // namespace skel::detail
