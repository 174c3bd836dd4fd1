#include <cstdio>
#include <cstdlib>

#include "arms.hpp"
#include "policy.hpp"
#include "tracker.hpp"

static int allocations = 0;

[[gnu::noinline]] void* operator new(std::size_t size) { return ++allocations, std::malloc(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

#define EXPECT(condition) \
  if (!(condition)) return std::puts(#condition), 1

int main() {
  std::string reason;
  EXPECT(!policy::Controller::for_simulator({"tail"}, policy::QuaternionOrder::kWxyz, &reason));
  EXPECT(reason == "the contract has no joint \"tail\"" && allocations > 0);
  allocations = 0;

  auto controller = policy::Controller::for_robot_without_guards();
  policy::State state{};
  policy::Inputs inputs{};
  policy::Outputs outputs{};
  policy::Command command{};
  static_assert(noexcept(controller.observe(state, inputs)) && noexcept(controller.act(outputs, command)));
  EXPECT(controller.act(outputs, command).problem == policy::Problem::kOutOfTurn);
  EXPECT(controller.observe(state, inputs).problem == policy::Problem::kNotUnit);
  state.root_quat = {1, 0, 0, 0};
  EXPECT(controller.observe(state, inputs).ok());
  outputs.actions[28] = NAN;
  EXPECT(controller.act(outputs, command).problem == policy::Problem::kNotFinite && command.kp[0] == 0);
  outputs.actions[28] = 0;
  EXPECT(controller.act(outputs, command).ok() && command.position == controller.in_caller_order(policy::kQ0));

  auto guarded = policy::Controller::for_robot();
  static_assert(noexcept(guarded.observe(state, {}, inputs)) && noexcept(guarded.act(outputs, command)));
  EXPECT(guarded.publish(state, {}, command).ok() && command.position == state.joint_pos);
  state.joint_pos = policy::kMotorDefaultPose;
  guarded.observe(state, {}, inputs);
  EXPECT(guarded.act(outputs, command).ok() && !guarded.stopped() && command.kp[0] == 100);
  EXPECT(guarded.act(outputs, command).ok() && guarded.stop_reason().problem == policy::Problem::kOutOfTurn && command.kp[0] == 0);
  guarded.reset();
  EXPECT(guarded.stopped() && guarded.stop("", command).ok() && guarded.stop_reason().problem == policy::Problem::kStoppedByCaller);
  guarded.clear_stop();
  EXPECT(!guarded.stopped() && guarded.stop("button", command).ok() && guarded.stop_reason().message == std::string_view("button"));

  auto filtered = tracker::Controller::for_robot_without_guards();
  tracker::State tracked{};
  tracker::Inputs tracker_inputs{};
  tracker::Command tracker_command{};
  tracked.root_quat = {1, 0, 0, 0};
  tracked.ref_anchor_quat.fill(tracked.root_quat);
  EXPECT(filtered.observe(tracked, tracker_inputs).ok() && filtered.act({}, tracker_command).ok());
  filtered.reset();

  auto ensemble = arms::Controller::for_robot();
  static_assert(sizeof ensemble < 100000);
  static arms::Pictures pictures;
  static arms::Images images;
  arms::Inputs arms_inputs{};
  arms::Command arms_command{};
  for (int tick = 0; tick < 300; ++tick) {
    ensemble.observe({}, {}, arms_inputs);
    ensemble.look(pictures, images);
    EXPECT(ensemble.needs_network() && ensemble.act({}, arms_command).ok() && !ensemble.stopped());
  }
  std::printf("%d allocations\n", allocations);
}
