// Runs a stamped model that joins several networks, on a robot that stands still, and prints the first targets.
// It suits any such contract whose signals are floats and include joint_pos, and whose only quaternion is root_quat.
#include <onnxruntime_cxx_api.h>

#include <array>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "policy.hpp"

namespace {

constexpr std::size_t kCount = policy::kNetworks.size();

void require(policy::Status status) {
  if (!status.ok()) throw std::runtime_error(status.message);
}

// Lets ONNX Runtime read and write the program's own arrays, so that a tick copies nothing.
struct Views {
  template <class Element>
  void add(const char* name, Element* data, std::size_t size, const std::int64_t* extents, std::size_t rank) {
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    names.push_back(name);
    values.push_back(Ort::Value::CreateTensor(memory, data, size, extents, rank));
  }

  void add(const policy::Tensor& t) { add(t.name, t.data, t.size, t.shape.extents.data(), t.shape.rank); }

  std::vector<const char*> names;
  std::vector<Ort::Value> values;
};

// Runs one network of a joined model at a time.
class Networks {
 public:
  Networks(Ort::Session& session, policy::Inputs& inputs, policy::Outputs& outputs) : session_(session) {
    // Each run takes the inputs of all networks.
    for (const policy::Tensor& tensor : policy::tensors(inputs)) inputs_.add(tensor);
    for (std::size_t i = 0; i < kCount; ++i) {
      const std::string name(policy::kNetworks[i]);
      const std::int64_t one = 1;
      switch_names_[i] = "run:" + name;
      inputs_.add(switch_names_[i].c_str(), &switches_[i], 1, &one, 1);
      // It asks only for its own network's outputs. The others would be overwritten with NaN.
      for (const policy::Tensor& tensor : policy::tensors(outputs)) {
        if (std::string(tensor.name).rfind(name + "/", 0) == 0) outputs_[i].add(tensor);
      }
    }
  }
  Networks(const Networks&) = delete;

  bool operator()(policy::Network network) {
    const auto index = static_cast<std::size_t>(network);
    switches_.fill(false);
    switches_[index] = true;
    Views& out = outputs_[index];
    session_.Run(Ort::RunOptions{nullptr}, inputs_.names.data(), inputs_.values.data(), inputs_.names.size(),
                 out.names.data(), out.values.data(), out.names.size());
    return true;
  }

 private:
  Ort::Session& session_;
  std::array<std::string, kCount> switch_names_;
  std::array<bool, kCount> switches_{};
  Views inputs_;
  std::array<Views, kCount> outputs_;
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
  Ort::Session session(environment, model.data(), model.size(), options);

  std::string reason;
  auto controller = policy::Controller::for_simulator(policy::kJoints, policy::QuaternionOrder::kWxyz, &reason);
  if (!controller) throw std::runtime_error(reason);
  policy::State state{};
  policy::Inputs inputs{};
  policy::Outputs outputs{};
  policy::Command command{};
  Networks networks(session, inputs, outputs);

  for (int tick = 0; tick < 3; ++tick) {
    // A robot would read its sensors here.
    state.joint_pos = controller->in_caller_order(policy::kQ0);
    state.root_quat = {1, 0, 0, 0};
    require(controller->observe(state, inputs));
    require(controller->infer(inputs, outputs, networks));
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
