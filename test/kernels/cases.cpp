// Compiles each Body for the host and for fibers.
#include "../support/fiber_intrinsics.hpp"

#include "bodies.hpp"

#include <skel/detail/patterns/scan/gpu_kernel.cuh>
#include <skel/detail/patterns/scan/host_kernel.hpp>
#include <skel/detail/translated/gpu_kernels.cuh>
#include <skel/detail/translated/host_kernels.hpp>

#include <array>
#include <stdexcept>
#include <vector>

namespace skel::test {
namespace {

template <class Body, class Operands = typename Body::Operands> struct Erased;

template <class Body, class... Operand> struct Erased<Body, detail::TypeList<Operand...>> {
  using Value = typename Body::Value;

  static constexpr std::array<OperandShape, sizeof...(Operand)> operands{
      OperandShape{Operand::access, sizeof(typename Operand::Type), alignof(typename Operand::Type)}...};

  static void element(const detail::Context& context, void* const* arguments) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      Body::element(context, static_cast<typename Operand::Type*>(arguments[K])...,
                    static_cast<Value*>(arguments[sizeof...(K)]));
    }(std::index_sequence_for<Operand...>{});
  }

  static void combine(const detail::Context& context, const void* left, const void* right, void* result) {
    Body::combine(context, static_cast<const Value*>(left), static_cast<const Value*>(right),
                  static_cast<Value*>(result));
  }
};

}  // namespace

std::span<const Case> cases() {
  static const std::vector<Case> all = [] {
    std::vector<Case> found;
    bodies::forEachBody([&]<class Body>(const char* name, Body /*body*/) {
      using Value = typename Body::Value;
      found.push_back(
          {name, Body::traits, detail::scheduleOf<Body>,
           std::is_same_v<typename Body::Pattern, detail::patterns::InclusiveScan>, Erased<Body>::operands,
           detail::scheduleOf<Body> == detail::ScheduleKind::map ? 0 : sizeof(Value), alignof(Value),
           Erased<Body>::element, Erased<Body>::combine, detail::runOnHost<Body>, detail::runOnGpu<Body>});
    });
    return found;
  }();
  return all;
}

const Case& caseNamed(std::string_view name) {
  for (const Case& candidate : cases()) {
    if (candidate.name == name) return candidate;
  }
  throw std::invalid_argument("no such case");
}

}  // namespace skel::test
