// Times a tick of the generated controllers beside hand-written ones, for as many seconds as its argument says.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "handwritten.hpp"

namespace {

namespace lab = unitree_lab_g1;
namespace proto = protomotions_g1;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kSamples = 16, kBatch = 2000;

// Every structure of a tick is floats and nothing else.
template <class Structure>
using Floats = std::array<float, sizeof(Structure) / sizeof(float)>;

template <class Structure>
Structure random_structure(std::mt19937& random) {
  Floats<Structure> values;
  for (float& value : values) value = std::normal_distribution<float>(0, 0.5f)(random);
  Structure structure;
  std::memcpy(static_cast<void*>(&structure), &values, sizeof structure);
  return structure;
}

template <class Structure>
bool agree(const Structure& a, const Structure& b) {
  Floats<Structure> left, right;
  std::memcpy(&left, &a, sizeof a);
  std::memcpy(&right, &b, sizeof b);
  return std::equal(left.begin(), left.end(), right.begin(), [](float x, float y) { return std::abs(x - y) <= 5e-6f; });
}

void normalize(std::array<float, 4>& q) {
  const float length = std::hypot(std::hypot(q[0], q[1]), q[2], q[3]);
  for (float& part : q) part /= length;
}

void normalize(lab::State& state) { normalize(state.root_quat); }

void normalize(proto::State& state) {
  normalize(state.root_quat);
  for (auto& q : state.ref_anchor_quat) normalize(q);
}

template <class State, class Inputs, class Outputs, class Command>
class Bench {
 public:
  Bench() {
    std::mt19937 random(1);
    for (std::size_t i = 0; i < kSamples; ++i) {
      normalize(states_[i] = random_structure<State>(random));
      outputs_[i] = random_structure<Outputs>(random);
    }
  }

  // Alternates short batches, so that both see the same machine, and prints the medians.
  template <class Generated, class Baseline>
  void compare(const char* name, Generated generated, Baseline baseline, double seconds) {
    for (std::size_t i = 0; i < kSamples; ++i) {
      run(generated, i, 1);
      const Inputs inputs = inputs_;
      const Command command = command_;
      run(baseline, i, 1);
      if (!agree(inputs, inputs_) || !agree(command, command_)) fail("the baseline gives other results");
    }
    std::vector<double> ours, theirs;
    const auto end = Clock::now() + std::chrono::duration<double>(seconds);
    do {
      ours.push_back(run(generated, 0, kBatch));
      theirs.push_back(run(baseline, 0, kBatch));
    } while (Clock::now() < end);
    std::printf("C++ %s: generated %.0f ns, hand-written %.0f ns, ratio %.2f\n", name, median(ours), median(theirs), median(ours) / median(theirs));
  }

 private:
  [[noreturn]] static void fail(const char* why) {
    std::fprintf(stderr, "%s\n", why);
    std::exit(1);
  }

  static double median(std::vector<double>& times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

  // Gives the nanoseconds of one tick.
  template <class Controller>
  [[gnu::noinline]] double run(Controller& controller, std::size_t first, std::size_t ticks) {
    const auto start = Clock::now();
    for (std::size_t tick = first; tick < first + ticks; ++tick) {
      if (!controller.observe(states_[tick % kSamples], inputs_).ok()) fail("observe failed");
      // The network would read and write memory here, so no store may be dropped or moved.
      asm volatile("" : : "r"(this), "r"(&controller) : "memory");
      if (!controller.act(outputs_[tick % kSamples], command_).ok()) fail("act failed");
      asm volatile("" : : "r"(this), "r"(&controller) : "memory");
    }
    return std::chrono::duration<double, std::nano>(Clock::now() - start).count() / static_cast<double>(ticks);
  }

  std::array<State, kSamples> states_;
  std::array<Outputs, kSamples> outputs_;
  Inputs inputs_;
  Command command_;
};

}  // namespace

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? std::atof(argv[1]) : 0;
  Bench<lab::State, lab::Inputs, lab::Outputs, lab::Command>().compare("unitree_lab_g1", lab::Controller::for_robot_without_guards(), handwritten::Lab(), seconds);
  Bench<proto::State, proto::Inputs, proto::Outputs, proto::Command>().compare("protomotions_g1", proto::Controller::for_robot_without_guards(), handwritten::Proto(), seconds);
}
