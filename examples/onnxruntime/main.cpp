// Runs a stamped model with ONNX Runtime, on a robot that stands still, and prints the first targets.
// It suits any contract whose signals include joint_pos, and whose only quaternion is root_quat.
#include <iostream>

#include "network.hpp"

namespace {

void run(const char* path) {
  Network network(path);

  std::string reason;
  auto controller = policy::Controller::for_simulator(policy::kJoints, policy::QuaternionOrder::kWxyz, &reason);
  if (!controller) throw std::runtime_error(reason);
  policy::State state{};
  policy::Command command{};

  for (int tick = 0; tick < 3; ++tick) {
    // A robot would read its sensors here.
    state.joint_pos = controller->in_caller_order(policy::kQ0);
    state.root_quat = {1, 0, 0, 0};
    require(controller->observe(state, network.inputs));
    network.run();
    require(controller->act(network.outputs, command));
    for (const float target : command.position) std::cout << target << ' ';
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: run_policy STAMPED.onnx\n";
    return 2;
  }
  try {
    run(argv[1]);
  } catch (const std::exception& error) {
    std::cerr << argv[1] << ": " << error.what() << '\n';
    return 1;
  }
}
