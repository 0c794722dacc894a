#include "mesh_programs.hpp"

#include "program_of.hpp"

#include <skel/detail/contract/formula.hpp>
#include <skel/detail/translated/bodies.hpp>

namespace skel::test {
namespace {

using Op = Formula::Op;

struct Arguments {
  const Number* from = nullptr;
  Number* to = nullptr;
  std::size_t band = 0;
  std::size_t nodes = 0;
};

template <class... Each> struct Loop {
  using Pattern = patterns::Map;
  using Operands = TypeList<Each...>;
  using Accumulator = void;
  static constexpr Traits traits{.argBlockSize = sizeof(Arguments), .argBlockAlign = 8, .heavyElement = true};
};

Arguments argumentsIn(const std::byte* argBlock) { return cpu::load<Arguments>(argBlock, 0); }
Number firstEnd(Number edge) { return static_cast<std::uint32_t>(edge); }
Number secondEnd(Number edge) { return edge >> 32U; }

/// The nodes of a step's edges.
template <class T> std::span<T> nodesOf(const Step& step, T* all) {
  const Arguments arguments = argumentsIn(step.argBlock);
  return {all + step.first, all + std::min(step.first + step.count + arguments.band, arguments.nodes)};
}

struct AddNeighbours : Loop<Index> {
  static void element(const Context& context, const Number* i) {
    const auto [from, to, band, nodes] = argumentsIn(context.argBlock);
    to[*i + band] = from[*i] + from[*i + 2 * band];
  }
  static Reached boundElements(const Step& step) {
    const auto [from, to, band, nodes] = argumentsIn(step.argBlock);
    return {{{{from + step.first, step.count + 2 * band}}}, {to + step.first + band, step.count}};
  }
};

struct ExchangeAlongEdges : Loop<Read<Number>> {
  static void element(const Context& context, const Number* edge) {
    const auto [values, fluxes, band, nodes] = argumentsIn(context.argBlock);
    std::atomic_ref(fluxes[firstEnd(*edge)]) += values[secondEnd(*edge)];
    std::atomic_ref(fluxes[secondEnd(*edge)]) += values[firstEnd(*edge)];
  }
  static Reached boundElements(const Step& step) {
    const auto [values, fluxes, band, nodes] = argumentsIn(step.argBlock);
    return {{nodesOf(step, values), nodesOf(step, fluxes)}, nodesOf(step, fluxes)};
  }
};

struct SumEnds : Loop<Read<Number>, Write<Number>> {
  static void element(const Context& context, const Number* edge, Number* sum) {
    const Number* const values = argumentsIn(context.argBlock).from;
    *sum = values[firstEnd(*edge)] + values[secondEnd(*edge)];
  }
  static Reached boundElements(const Step& step) {
    return {{nodesOf(step, argumentsIn(step.argBlock).from)}};
  }
};

constexpr Formula::Input bandInput[] = {{Formula::Input::Kind::argument, 64, offsetof(Arguments, band)}};
constexpr Formula::Node shiftedNodes[] = {{.op = Op::constant, .value = sizeof(Number)},
                                          {.op = Op::position},
                                          {.op = Op::input},
                                          {.op = Op::multiply, .a = 1, .b = 0},
                                          {.op = Op::multiply, .a = 2, .b = 0},
                                          {.op = Op::add, .a = 3, .b = 4},
                                          {.op = Op::add, .a = 5, .b = 4}};
constexpr Formula::Touch shiftedTouches[] = {{0, 3, 0}, {0, 6, 0}, {1, 5, 0, Formula::none, true}};
constexpr Formula shifted{.inputs = bandInput, .nodes = shiftedNodes, .touches = shiftedTouches};

constexpr Formula::Node endNodes[] = {{.op = Op::constant, .value = sizeof(Number)},
                                      {.op = Op::operand, .bits = 32, .stride = 4},
                                      {.op = Op::convert, .a = 1},
                                      {.op = Op::multiply, .a = 2, .b = 0}};
constexpr Formula::Touch endTouches[] = {{0, 3, 0}, {1, 3, 0, Formula::none, true}};
constexpr Formula atEnds{.nodes = endNodes, .touches = endTouches};

/// `to` may be null.
template <class Body>
void loop(std::size_t count, std::initializer_list<Operand> operands, const Formula& formula,
          std::size_t band, const Vector<Number>& from, Vector<Number>* to) {
  const Arguments arguments{.band = band, .nodes = from.size()};
  const auto subscripts = [&](std::uint32_t container) {
    return Subscripts{&formula, container, 0, &programOf<lowered::FindExtremes>()};
  };
  std::vector<Binding> bindings{{.elements = in(from),
                                 .count = from.size(),
                                 .beginAt = offsetof(Arguments, from),
                                 .subscripts = subscripts(0)}};
  if (to != nullptr) {
    bindings.push_back({.elements = operand(Access::update, *to, 0),
                        .count = to->size(),
                        .beginAt = offsetof(Arguments, to),
                        .merge = &mergeSums(),
                        .onlyAccumulates = &formula == &atEnds,
                        .subscripts = subscripts(1)});
  }
  run({.where = callSite,
       .program = &programOf<Body>(),
       .count = count,
       .operands = operands,
       .bindings = bindings,
       .argBlock = reinterpret_cast<const std::byte*>(&arguments)});
}

}  // namespace

Mesh::Mesh(std::size_t nodes, std::size_t width) : band(width), edges(nodes) {
  for (std::size_t i = 0; i < nodes; ++i) edges[i] = std::min(i + band, nodes - 1) << 32U | i;
}

void addNeighbours(std::size_t band, const Vector<Number>& from, Vector<Number>& to) {
  loop<AddNeighbours>(from.size() - 2 * band, {Operand{}}, shifted, band, from, &to);
}

void exchangeAlongEdges(const Mesh& mesh, const Vector<Number>& values, Vector<Number>& fluxes) {
  loop<ExchangeAlongEdges>(mesh.edges.size(), {in(mesh.edges)}, atEnds, mesh.band, values, &fluxes);
}

void sumEnds(const Mesh& mesh, const Vector<Number>& values, Vector<Number>& sums) {
  loop<SumEnds>(mesh.edges.size(), {in(mesh.edges), out(sums)}, atEnds, mesh.band, values, nullptr);
}

}  // namespace skel::test
