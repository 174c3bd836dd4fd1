// Runs a stamped model with ONNX Runtime, on a robot that stands still, and prints the first targets.
// It suits any contract whose signals include joint_pos, and whose only quaternion is root_quat.
#include <onnxruntime_cxx_api.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <vector>

#include "policy.hpp"

namespace {

void require(policy::Status status) {
  if (!status.ok()) throw std::runtime_error(status.message);
}

// Lets ONNX Runtime read and write a structure's own arrays, so that a tick copies nothing.
struct Views {
  template <class Structure>
  explicit Views(Structure& structure) {
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    for (const policy::Tensor& tensor : policy::tensors(structure)) {
      names.push_back(tensor.name);
      values.push_back(Ort::Value::CreateTensor(memory, tensor.data, tensor.size, tensor.shape.extents.data(), tensor.shape.rank));
    }
  }

  std::vector<const char*> names;
  std::vector<Ort::Value> values;
};

void run(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot be opened");
  // The bytes that are checked are the bytes that run.
  const std::string model(std::istreambuf_iterator<char>(file), {});
  require(policy::check_model(model));
  Ort::Env environment;
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  Ort::Session network(environment, model.data(), model.size(), options);

  std::string reason;
  auto controller = policy::Controller::for_simulator(policy::kJoints, policy::QuaternionOrder::kWxyz, &reason);
  if (!controller) throw std::runtime_error(reason);
  policy::State state{};
  policy::Inputs inputs{};
  policy::Outputs outputs{};
  policy::Command command{};
  Views in(inputs), out(outputs);

  for (int tick = 0; tick < 3; ++tick) {
    // A robot would read its sensors here.
    state.joint_pos = controller->in_caller_order(policy::kQ0);
    state.root_quat = {1, 0, 0, 0};
    require(controller->observe(state, inputs));
    network.Run(Ort::RunOptions{nullptr}, in.names.data(), in.values.data(), in.names.size(), out.names.data(), out.values.data(), out.names.size());
    require(controller->act(outputs, command));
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
