// What iterate means: passes of one or more steps, each over the results of the one before.
#pragma once

#include <skel/detail/patterns/map/meaning.hpp>
#include <skel/detail/patterns/stencil/meaning.hpp>
#include <skel/detail/patterns/steps/depth.hpp>
#include <skel/detail/patterns/steps/descriptor.hpp>

namespace skel::detail {

/// One step at one element. Kernels make several steps from it.
template <class F, class T, unsigned Rank, Edge Rule> struct Advance {
  using Once = Overlap<F, T, T, Rank, Rule>;
  static constexpr EntryTraits traits = Once::traits;
  static void call(F& f, const Uniform<RepeatedStencil<T>>* uniform, const Position<1>* position,
                   Fresh<T>* result) {
    Once::apply(f, uniform->value.stencil, position->index, result);
  }
};

/// The input or output of a pass, which may be a container or a host range.
template <class T, unsigned Rank> struct PassView {
  static constexpr unsigned rank = Rank;
  using Value = std::remove_const_t<T>;
  using Parameter = T;
  Operand elements;
  Shape shape;

  [[nodiscard]] Operand operand() const { return elements; }
  [[nodiscard]] T* onHost() const {
    return elements.storage != nullptr ? StorageView<T>{elements.storage, elements.first, shape}.onHost()
                                       : static_cast<T*>(elements.host);
  }
};

template <class T> struct PassPlan {
  /// For the passes of several steps, which need no larger radii than the function does.
  Stencil<T> stencil;
  std::int64_t mostSteps = 1;
  /// The function cannot read the output, and no pass needs more memory than the first.
  bool hidesOutput = false;
};

template <class Site, class Job, class F, class T>
PassPlan<T> planPasses([[maybe_unused]] Where where, [[maybe_unused]] F& f, const Stencil<T>& declared) {
  Stencil<T> stencil = declared;
#if defined(SKEL_TRANSLATED) && !defined(__SKELC__)
  if constexpr (!std::is_same_v<Site, Unmarked>) {
    const void* const functions[] = {detail::addressOf(f)};
    if (const Program* const program = Site::template program<Job>(functions)) {
      const DepthPlanner planner(*program, stencil);
      stencil.colRadius = planner.radii()[0];
      stencil.rowRadius = planner.radii()[1];
      stencil.planeRadius = planner.radii()[2];
      stencil.volumeRadius = planner.radii()[3];
      return {stencil, planner.mostSteps(workersFor(where)),
              program->capture == nullptr && planner.radii() == detail::radiiOf(declared)};
    }
  }
#endif
  return {stencil};
}

/// Only a call that has a Program takes more than one step.
template <class Site, class Element, class F, class T, unsigned Rank>
void runPass(Where where, F& f, Uniform<RepeatedStencil<T>> uniform, const PassView<T, Rank>& out,
             const PassView<const T, Rank>& input) {
  constexpr bool wraps = Element::traits.edge == Edge::wrap;
  Stencil<T>& stencil = uniform.value.stencil;
  const auto steps = static_cast<std::size_t>(uniform.value.steps);
  const auto bindings = detail::haloBindings(stencil, input, steps);
  Call call{.where = where,
            .count = out.shape.count,
            .uniform = &uniform,
            .bindings = std::span(bindings.data(), wraps ? 2 : 1)};
  if (steps > 1) {
    // Even without a radius on the outermost axis, the steps before the last need whole rows or planes.
    const auto radius = static_cast<std::size_t>(detail::radiiOf(stencil)[Rank - 1]);
    const std::size_t unit = unitOf(input.shape);
    call.margin = {std::clamp<std::size_t>((steps - 1) * radius, 1, input.shape.extents[0]) * unit, unit,
                   wraps};
  }
  Operand operands[] = {IndexView<1>::operand(), detail::outputOperand(out)};
  execute<Site, Job<patterns::Steps, false, Element>>(std::tie(f), call, operands, [&](auto first) {
    stencil.elements = stencil.farSide = input.onHost();
    detail::writeAfterReading(out, [&](auto store) {
      const auto term = detail::termsOf<Element, T>(f, uniform, IndexView<1>{});
      for (std::size_t i = first; i < out.shape.count; ++i) store(i, term(i));
    });
  });
}

template <class F, class Rule, class View> constexpr bool checkSteps() {
  if constexpr (checkStencil<F, Rule, View>()) {
    constexpr bool keepsType = std::is_same_v<Overlapped<F, View>, typename View::Value>;
    static_assert(
        keepsType,
        "the function must return the input's element type, as each step reads the results of the last");
    static_assert(isStored<View>, "this skeleton needs stored elements; make them with skel::map first");
    return keepsType && isStored<View>;
  } else {
    return false;
  }
}

template <class Site, class F, class Rule, class Out, class View>
void iterateInto(Where where, F& f, Radius radius, const Rule& rule, const Out& out, const View& input,
                 std::int64_t steps, bool isOutputNew = false) {
  using T = typename View::Value;
  if constexpr (checkSteps<F, Rule, View>()) {
    using Element = Advance<F, T, View::rank, Rule::edge>;
    const Stencil<T> single = detail::stencilOver(where, radius, rule, input);
    if (steps < 0) fail(where, "the number of steps is negative");
    requireOutputShape(where, out.shape, input.shape);
    if (steps == 0 || input.shape.count == 0) return detail::mapInto<Site>(where, identity, out, input);

    PassPlan<T> plan = detail::planPasses<Site, Job<patterns::Steps, false, Element>>(where, f, single);
    const Operand output = detail::outputOperand(out);
    // Passes take turns at the output where nobody can tell, which saves a grid.
    const bool borrowsOutput = output.storage != nullptr && (isOutputNew || plan.hidesOutput);
    Vector<T> spares[2];
    Operand source = input.operand();
    while (steps > 0) {
      const std::int64_t count = std::min(steps, plan.mostSteps);
      const std::int64_t laterPasses = (steps - 1) / count;
      Operand target = output;
      if (laterPasses != 0 && (!borrowsOutput || laterPasses % 2 != 0 || source.storage == output.storage)) {
        Vector<T>& spare = spares[source.storage == &storageOf(spares[0]) ? 1 : 0];
        if (spare.empty()) spare = uninitialized<T>(input.shape.count);
        target = detail::outputOperand(detail::viewOf(spare));
      }
      SKEL_TRY {
        detail::runPass<Site, Element>(
            where, f, Uniform<RepeatedStencil<T>>{{count > 1 ? plan.stencil : single, count}},
            PassView<T, View::rank>{target, input.shape}, {source, input.shape});
      }
      SKEL_CATCH(const MarginTooWide&) {
        plan.mostSteps = count / 2;
        continue;
      }
      steps -= count;
      source = target;
      source.access = Access::read;
    }
  }
}

template <class Site, class F, class Rule, class View>
auto iterateToNew(Where where, F& f, Radius radius, const Rule& rule, const View& input, std::int64_t steps) {
  auto result = uninitializedFor<typename View::Value, View>(input.shape);
  detail::iterateInto<Site>(where, f, radius, rule, detail::viewOf(result), input, steps,
                            /*isOutputNew=*/true);
  return result;
}

}  // namespace skel::detail
