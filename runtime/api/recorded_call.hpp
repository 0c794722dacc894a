// A call that has been made and has not run yet.
#pragma once

#include "plan/argument_block.hpp"
#include "plan/operands.hpp"

#include <exception>
#include <vector>

namespace skel::detail {

/// It has its own copy of all that the Call points to, containers and host ranges aside.
struct RecordedCall {
  Call call;
  std::vector<Operand> operands;
  Bindings bindings;
  std::vector<ScalarResult> scalars;
  std::vector<std::byte> argBlock;

  /// Its thread has not left the call or its group, and expects to see its failure.
  bool isHeld = false;
  /// It has to run before its thread goes on.
  bool isUrgent = false;
  /// As in Member.
  bool makesPrivateResult = false;
  /// The whole group has been recorded, so no call that is yet to come uses that result.
  bool hasLastUse = false;
  /// It has failed after it changed something, and no thread has been told.
  std::exception_ptr failure;

  /// Takes the place of an earlier call, whose memory it reuses. The bindings of `original` are complete.
  void record(const Call& original);
  /// Points `call` at the vectors, once they have been filled.
  void pointAtCopies();

  template <class Visit> void forEachOperand(const Visit& visit) {
    for (Operand& operand : operands) visit(operand);
    for (Binding& binding : bindings) visit(binding.elements);
    for (ScalarResult& scalar : scalars) visit(scalar.element);
  }
};

/// How a call uses a container, under all its names.
enum class Use : std::uint8_t { none, read, write };
Use useOf(const Call& call, const Storage& storage);

/// Whether one of the calls writes to a container that the other uses, so that their order matters.
bool conflict(const Call& first, const Call& second);

/// Whether all that the call reads and writes is in containers.
bool usesOnlyContainers(const Call& call);
bool writesToHost(const Call& call);

}  // namespace skel::detail
