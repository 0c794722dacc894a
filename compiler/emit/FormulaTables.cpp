#include "emit/FormulaTables.h"

#include "model/Text.h"

namespace skelc {
namespace {

std::string spellId(Formula::Id id) { return id == Formula::none ? "Formula::none" : std::to_string(id); }

std::string spellRow(const Formula::Input& input) {
  return format("{{{0}, {1}, {2}}", spellEnumerator(input.kind), unsigned{input.bits}, input.place);
}

std::string spellRow(const Formula::Node& node) {
  std::string text = format(".op = {0}, .bits = {1}", spellEnumerator(node.op), unsigned{node.bits});
  if (node.flags != 0) text += format(", .flags = {0}", unsigned{node.flags});
  for (const auto& [name, id] : {std::pair('a', node.a), std::pair('b', node.b), std::pair('c', node.c)}) {
    if (id != Formula::none) text += format(", .{0} = {1}", name, id);
  }
  if (node.value != 0)
    text += node.value == INT64_MIN ? ", .value = INT64_MIN" : format(", .value = {0}", node.value);
  if (node.stride != 0) text += format(", .offset = {0}, .stride = {1}", node.offset, node.stride);
  return '{' + text + '}';
}

std::string spellRow(const Formula::Guard& guard) {
  return format("{{{0}, {1}, {2}}", spellId(guard.outer), guard.condition, guard.outcome);
}

std::string spellRow(const Formula::Touch& touch) {
  return format("{{{0}, {1}, {2}, {3}, {4}{5}}", touch.container, touch.address, touch.length,
                spellId(touch.guard), touch.writes, touch.fills ? ", true" : "");
}

std::string spellRow(const Formula::Rivals& rivals) {
  return format("{{{0}, {1}, {2}}", rivals.write, rivals.other, rivals.commute);
}

}  // namespace

std::string writeFormula(const DraftFormula& formula, const std::string& name) {
  if (formula.touches.empty()) return "";
  std::string text;
  std::string members = std::to_string(formula.rank);
  const auto addTable = [&](const char* type, const auto& rows) {
    members += rows.empty() ? ", {}" : format(", {0}{1}", name, type);
    if (rows.empty()) return;
    text += format("constexpr Formula::{0} {1}{0}[] = {{", type, name);
    for (const auto& row : rows) text += format("\n    {0},", spellRow(row));
    text += "};\n";
  };
  addTable("Input", formula.inputs);
  addTable("Node", formula.nodes);
  addTable("Guard", formula.guards);
  addTable("Touch", formula.touches);
  addTable("Rivals", formula.rivals);
  return text + format("constexpr Formula {0}{{{1}, 0x{2}};\n", name, members, digest(text + members));
}

}  // namespace skelc
