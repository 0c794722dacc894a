#include "plan/SubscriptText.h"

#include "model/Text.h"

namespace skelc {
namespace {

/// The factor of each product of names. The constant term has none.
using Polynomial = std::map<std::multiset<std::string>, std::uint64_t>;

Polynomial sumOf(Polynomial a, const Polynomial& b, std::uint64_t factor = 1) {
  for (const auto& [names, coefficient] : b) {
    a[names] += factor * coefficient;
    if (a[names] == 0) a.erase(names);
  }
  return a;
}

Polynomial productOf(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [names, coefficient] : a) {
    for (const auto& [others, factor] : b) {
      std::multiset<std::string> all = names;
      all.insert(others.begin(), others.end());
      product = sumOf(std::move(product), {{all, coefficient}}, factor);
    }
  }
  return product;
}

std::string textOf(const Polynomial& polynomial, std::int64_t unit = 1) {
  std::string text;
  const auto add = [&](const std::multiset<std::string>& names, std::int64_t factor) {
    if (factor == 0) return;
    std::vector<std::string> parts(names.begin(), names.end());
    if (std::abs(factor) != 1 || parts.empty()) parts.insert(parts.begin(), std::to_string(std::abs(factor)));
    text +=
        (text.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ")) + llvm::join(parts, " * ");
  };
  for (const auto& [names, factor] : polynomial) {
    if (!names.empty()) add(names, static_cast<std::int64_t>(factor) / unit);
  }
  if (polynomial.contains({}))
    add({}, llvm::divideFloorSigned(static_cast<std::int64_t>(polynomial.at({})), unit));
  return text.empty() ? "0" : text;
}

class SubscriptSpeller {
 public:
  explicit SubscriptSpeller(const DraftFormula& formula) : formula_(formula) {}

  const Polynomial& of(Formula::Id node) {
    constexpr std::size_t longest = 100;
    if (const auto known = known_.find(node); known != known_.end()) return known->second;
    Polynomial value = compute(formula_.nodes[node]);
    if (textOf(value).size() > longest) value = named("...");
    return known_[node] = std::move(value);
  }

 private:
  static Polynomial named(std::string name) { return {{{std::move(name)}, 1}}; }

  std::string operand(Formula::Id node) {
    const std::string text = textOf(of(node));
    return llvm::StringRef(text).contains(' ') ? '(' + text + ')' : text;
  }

  Polynomial compute(const Formula::Node& node) {
    using enum Formula::Op;
    const auto infix = [&](const char* sign) {
      return named(format("({0} {1} {2})", this->operand(node.a), sign, this->operand(node.b)));
    };
    const auto call = [&](const char* name) {
      return named(format("{0}({1}, {2})", name, textOf(of(node.a)), textOf(of(node.b))));
    };
    const bool isByConstant = node.b != Formula::none && formula_.nodes[node.b].op == constant;
    const std::int64_t by = isByConstant ? formula_.nodes[node.b].value : 0;
    switch (node.op) {
      case constant: return sumOf({}, {{{}, 1}}, node.value);
      case input: {
        // A coordinate is named as the function sees it, with its range's start and step in it.
        const DraftFormula::Input& given = formula_.inputs[node.value];
        if (given.kind == Formula::Input::Kind::argument) return named(given.name);
        return given.isStep ? Polynomial{{{}, 1}} : Polynomial{};
      }
      case position:
        return named(formula_.rank == 1 ? "i" : std::array{"col", "row", "plane", "volume"}.at(node.value));
      case add: return sumOf(of(node.a), of(node.b));
      case subtract: return sumOf(of(node.a), of(node.b), -1);
      case multiply: return productOf(of(node.a), of(node.b));
      case shiftLeft:
        return isByConstant && by >= 0 && by < 64 ? sumOf({}, of(node.a), 1UL << by) : infix("<<");
      case shiftRight: {
        // LLVM converts through int by shifting there and back.
        const auto divides = [&](const auto& term) { return term.second % (1UL << by) == 0; };
        if (!isByConstant || by < 0 || by >= 64 || !llvm::all_of(of(node.a), divides)) return infix(">>");
        Polynomial shifted = of(node.a);
        for (std::uint64_t& factor : llvm::make_second_range(shifted))
          factor = static_cast<std::int64_t>(factor) >> by;
        return shifted;
      }
      case bitAnd: return by == UINT32_MAX ? of(node.a) : infix("&");
      case bitXor: return by == -1 ? sumOf({{{}, UINT64_MAX}}, of(node.a), -1) : infix("^");
      case bitOr: return infix("|");
      case quotient: return infix("/");
      case remainder: return infix("%");
      case least: return call("min");
      case greatest: return call("max");
      case convert: return of(node.a);
      case when: return of(node.b);
      case either: return infix("or");
      case counter: return sumOf(of(node.a), productOf(of(node.b), named(format("k{0}", ++counters_))));
      default: return named("...");
    }
  }

  const DraftFormula& formula_;
  std::map<Formula::Id, Polynomial> known_;
  unsigned counters_ = 0;
};

}  // namespace

std::string spellSubscript(const DraftFormula& formula, const Formula::Touch& touch,
                           std::uint64_t elementSize) {
  SubscriptSpeller speller(formula);
  const Polynomial& address = speller.of(touch.address);
  const auto size = static_cast<std::int64_t>(elementSize);
  // Terms that are shorter than an element only choose a member of it.
  const bool isWhole = llvm::all_of(address, [&](const auto& term) {
    return term.first.empty() || static_cast<std::int64_t>(term.second) % size == 0 || term.second != 1;
  });
  const Formula::Node& length = formula.nodes[touch.length];
  return (isWhole ? textOf(address, size) : "byte " + textOf(address)) +
         (length.op != Formula::Op::constant ? " and on" : "");
}

}  // namespace skelc
