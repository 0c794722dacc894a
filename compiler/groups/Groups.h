// Finds the groups of calls (skel/detail/contract/fusion.hpp) that may wait for each other. Which of them can
// also share a kernel is decided later, from their functions.
#pragma once

#include "calls/Survey.h"
#include "model/Model.h"
#include "rewrite/Edit.h"

namespace skelc {

/// The calls of a group in one instance of the code around them, each after those whose results it takes.
struct Wiring {
  /// One container or range under one name.
  struct Slot {
    /// For the result of one of the calls: how often the code uses its elements.
    std::optional<unsigned> uses;
  };
  struct Call {
    std::size_t site = 0;
    std::size_t job = 0;
    /// For each input, or nothing for indices.
    std::vector<std::optional<std::size_t>> inputs;
    std::optional<std::size_t> output;
    /// Its output is a container that it makes.
    bool isNew = false;
  };
  std::vector<Slot> slots;
  std::vector<Call> calls;
};

struct Group {
  /// What all instances must agree on, as they share the text.
  struct Text {
    std::vector<std::size_t> sites;
    std::vector<bool> makesTemporary;
    std::vector<std::size_t> temporaryInputs;
    std::vector<Edit> edits;
    std::vector<Move> moves;

    bool operator==(const Text&) const = default;
  };
  Text text;
  std::vector<Wiring> instances;
};

struct Groups {
  std::vector<Group> all;
  /// For --report, by site: why a call is not in the group of the one before it.
  std::map<std::size_t, std::vector<Note>> notes;
};

Groups findGroups(const Unit& unit, const Survey& survey, const std::vector<CallSite>& sites);

}  // namespace skelc
