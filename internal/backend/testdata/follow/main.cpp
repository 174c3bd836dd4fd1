// As main.go.
#include <cstdio>
#include <fstream>
#include <vector>

#include "policy.hpp"

int main(int, char** arguments) {
  std::ifstream file(arguments[1], std::ios::binary);
  std::string reason;
  const auto clip = policy::Clip::read(file, &reason);
  if (!clip) return std::fputs(reason.c_str(), stderr), 1;
  const std::vector<std::string_view> joints(policy::kJoints.rbegin(), policy::kJoints.rend());
  policy::GuardedController controller(*policy::Controller::for_simulator(joints, policy::QuaternionOrder::kXyzw));
  float reset;
  policy::State state;
  policy::Inputs inputs;
  policy::Command command;
  while (std::fread(&reset, sizeof reset, 1, stdin) == 1 && std::fread(&state, sizeof state, 1, stdin) == 1) {
    if (reset == 1) controller.reset();
    controller.follow(*clip, state);
    controller.observe(state, {}, inputs);
    if (!controller.act({}, command).ok() || controller.stopped()) return std::fputs(controller.stop_reason().message, stderr), 1;
    std::fwrite(&state, sizeof state, 1, stdout);
  }
}
