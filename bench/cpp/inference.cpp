// A shared library through which a Go benchmark times ONNX Runtime's inference from C++, on its own thread.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace {

struct Tensors {
  std::vector<std::string> owned;
  std::vector<const char*> names;
  std::vector<Ort::Value> values;

  template <class Describe>
  Tensors(std::vector<std::string> all, Describe describe) : owned(std::move(all)) {
    Ort::AllocatorWithDefaultOptions allocator;
    for (std::size_t i = 0; i < owned.size(); ++i) {
      std::vector<std::int64_t> shape = describe(i).GetTensorTypeAndShapeInfo().GetShape();
      std::replace(shape.begin(), shape.end(), -1, 1);
      names.push_back(owned[i].c_str());
      values.push_back(Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size()));
      float* data = values[i].GetTensorMutableData<float>();
      for (std::size_t at = 0; at < values[i].GetTensorTypeAndShapeInfo().GetElementCount(); ++at) data[at] = std::sin(static_cast<float>(at)) / 2;
    }
  }
};

Ort::SessionOptions one_thread() {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  return options;
}

// The outputs are allocated once.
struct Network {
  Ort::Env environment;
  Ort::Session session;
  Tensors inputs, outputs;

  explicit Network(const char* path)
      : session(environment, path, one_thread()),
        inputs(session.GetInputNames(), [this](std::size_t i) { return session.GetInputTypeInfo(i); }),
        outputs(session.GetOutputNames(), [this](std::size_t i) { return session.GetOutputTypeInfo(i); }) {}
};

}  // namespace

extern "C" void* open_network(const char* path) { return new Network(path); }

extern "C" void time_runs(void* handle, std::int64_t* nanoseconds, int count) {
  auto& [environment, session, in, out] = *static_cast<Network*>(handle);
  for (int i = 0; i < count; ++i) {
    const auto start = std::chrono::steady_clock::now();
    session.Run(Ort::RunOptions{nullptr}, in.names.data(), in.values.data(), in.names.size(), out.names.data(), out.values.data(), out.names.size());
    nanoseconds[i] = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  }
}

// Gives the bytes a second of the quickest way found to read a buffer and do nothing with it.
extern "C" double read_bandwidth(std::size_t bytes) {
  using Line = std::uint64_t __attribute__((vector_size(32)));
  const std::vector<Line> buffer(bytes / sizeof(Line), Line{1, 2, 3, 4});
  double best = 0;
  const auto attempt = [&](auto streams) {
    const std::size_t length = buffer.size() / streams;
    for (int repeat = 0; repeat < 30; ++repeat) {
      const auto start = std::chrono::steady_clock::now();
      Line even{}, odd{};
      for (std::size_t i = 0; i + 1 < length; i += 2) {
        for (std::size_t stream = 0; stream < streams; ++stream) even ^= buffer[stream * length + i], odd ^= buffer[stream * length + i + 1];
      }
      even ^= odd;
      asm volatile("" : : "m"(even) : "memory");
      best = std::max(best, static_cast<double>(bytes) / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  };
  attempt(std::integral_constant<std::size_t, 1>());
  attempt(std::integral_constant<std::size_t, 2>());
  attempt(std::integral_constant<std::size_t, 4>());
  attempt(std::integral_constant<std::size_t, 8>());
  return best;
}
