#include <cstdio>

#include "policy.hpp"

static void refused(const char* what, policy::Status status) {
  if (status.problem == policy::Problem::kOutOfTurn) std::printf("%s refused\n", what);
}

int main() {
  auto controller = *policy::Controller::for_simulator({"a", "b", "c"}, policy::QuaternionOrder::kWxyz);
  policy::State state;
  policy::Inputs inputs;
  policy::Outputs outputs;
  policy::Command command;
  std::mt19937 generator(1);
  const auto run = [&outputs](policy::Network network) {
    const auto place = static_cast<std::size_t>(network);
    std::printf("%s ", std::string(policy::kNetworks[place]).c_str());
    outputs.walk_y[0] = outputs.stand_y[0] = static_cast<float>(place + 1);
    return true;
  };
  for (const float speed : {1.0f, 0.0f, 1.0f}) {
    const auto last = state.noise;
    state.command[0] = speed;
    controller.draw(generator, state);
    if (!controller.observe(state, inputs).ok() || !controller.infer(inputs, outputs, run).ok()) return 1;
    if (!controller.act(outputs, command).ok() || state.noise == last) return 2;
    std::printf("%.1f\n", static_cast<double>(command.position[0]));
  }
  if (int64_tensors(inputs).size() != 2 || bool_tensors(inputs).size() != 1) return 3;
  refused("undrawn", controller.observe(state, inputs));
  controller.draw(generator, state);
  if (!controller.observe(state, inputs).ok()) return 4;
  refused("unfed", controller.act(outputs, command));
  if (controller.infer(inputs, outputs, [](policy::Network network) { return network != policy::Network::kWalk; }).ok()) {
    return 5;
  }
  refused("failed", controller.act(outputs, command));
}
