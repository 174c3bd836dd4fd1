// Runs a stamped model of one network with ONNX Runtime.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <fstream>
#include <iterator>
#include <stdexcept>
#include <vector>

#include "policy.hpp"

inline void require(policy::Status status) {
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

class Network {
 public:
  explicit Network(const char* path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot be opened");
    // The bytes that are checked are the bytes that run.
    const std::string model(std::istreambuf_iterator<char>(file), {});
    require(policy::check_model(model));
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    session_ = Ort::Session(environment_, model.data(), model.size(), options);
  }

  void run() {
    session_.Run(Ort::RunOptions{nullptr}, in_.names.data(), in_.values.data(), in_.names.size(), out_.names.data(),
                 out_.values.data(), out_.names.size());
  }

  policy::Inputs inputs{};
  policy::Outputs outputs{};

 private:
  Ort::Env environment_;
  Ort::Session session_{nullptr};
  Views in_{inputs}, out_{outputs};
};
