// Takes a robot through the start-up sequence and two episodes, and records that.
#include <cstdio>
#include <cstdlib>

#include "policy_recorder.hpp"

static thread_local int allocations = 0;

[[gnu::noinline]] void* operator new(std::size_t size) { return ++allocations, std::malloc(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

#define EXPECT(condition) \
  if (!(condition)) return std::puts(#condition), 1

int main(int, char** arguments) {
  policy::Recorder recorder(arguments[1]);
  EXPECT(recorder.ok() && !policy::Recorder(arguments[1]).ok());
  auto controller = policy::Controller::for_robot();
  policy::State state{};
  policy::Inputs inputs{};
  policy::Outputs outputs{};
  policy::Command command{};
  allocations = 0;
  policy::GuardedController fresh = controller;
  fresh.stand();
  EXPECT(fresh.stands());
  EXPECT(controller.stop("the \"first\" phase", command).ok());
  for (int tick = 0; tick < 400; ++tick) {
    const float wave = 0.1F * std::sin(0.3F * static_cast<float>(tick));
    state.joint_pos = policy::kMotorDefaultPose;
    state.joint_pos[3] += wave;
    state.joint_vel.fill(wave);
    state.root_quat = tick == 190 ? std::array<float, 4>{0, 1, 0, 0} : std::array<float, 4>{1, 0, 0, 0};
#ifdef TRACKS
    state.ref_anchor_quat.fill({1, 0, 0, 0});
    state.ref_joint_pos.fill(state.joint_pos);
#endif
    for (const policy::Tensor& tensor : tensors(outputs)) std::fill_n(tensor.data, tensor.size, wave);
    if (tick % 200 == 5) controller.stand();
    if (tick % 200 == 160) EXPECT(controller.start(state).ok());
    controller.observe(state, {}, inputs);
    EXPECT(controller.act(outputs, command).ok());
    recorder.record(controller, state, inputs, outputs, command);
    EXPECT(controller.publish(state, {}, command).ok());
  }
  EXPECT(allocations == 0 && !controller.stopped() && recorder.close());
}
