// A broken rule about locks ends the program with a message, where it would otherwise race or hang.
#include "fixture.hpp"

namespace skel::test {
namespace {

class LockRules : public MachineTest {
 protected:
  LockRules() {
    useDevices("sim:1");
    devices();
  }

  detail::Runtime& runtime_ = detail::Runtime::current();
  detail::Machine& machine_ = runtime_.machine;
};

TEST_F(LockRules, MovingAndEvictingNeedTheMachine) {
  EXPECT_DEATH(runtime_.mover.execute(detail::Moves{}), "must hold the machine");
  EXPECT_DEATH(runtime_.registry.evict(0, 1, {}), "must hold the machine");
  EXPECT_DEATH(machine_.setBusy(0, true), "must hold the machine");
}

TEST_F(LockRules, TheMachineIsLockedLast) { EXPECT_DEATH((machine_.lock(), wait()), "the last lock taken"); }

TEST_F(LockRules, AStepNeedsItsDevice) {
  EXPECT_DEATH(machine_.run(0, {}, {}), "must be claimed");
  EXPECT_DEATH((machine_.lock(), machine_.setBusy(0, true), machine_.run(0, {}, {})), "must be claimed");
}

}  // namespace
}  // namespace skel::test
