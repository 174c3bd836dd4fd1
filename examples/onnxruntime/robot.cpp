// A whole robot program: the start-up sequence, the policy under its guards, a trace, and the stop on the way out.
// It suits a contract of one network, with a stop and the signals that hardware.hpp fills in.
#include <chrono>
#include <csignal>
#include <iostream>
#include <thread>

#include "hardware.hpp"
#include "network.hpp"
#include "policy_recorder.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

volatile std::sig_atomic_t is_ending = 0;

class Program {
 public:
  Program(const char* model, const char* trace) : network_(model), recorder_(trace) {
    if (!recorder_.ok()) throw std::runtime_error("the trace exists, or cannot be made");
  }

  void run() {
    stop("it waits for the operator");
    while (!is_ending) tick_or_stop();
    // The firmware may have no time-out, so the last commands must be the stop.
    stop("the program ends");
    for (const auto end = Clock::now() + Seconds(0.5); Clock::now() < end;) tick_or_stop();
    if (!recorder_.close()) std::cerr << "the trace is not whole\n";
  }

 private:
  // No failure of the network or of your SDK may end the program without the stop.
  void tick_or_stop() {
    try {
      tick();
    } catch (const std::exception& error) {
      try {
        if (controller_.stop(error.what(), command_).ok()) hardware_.write(command_);
      } catch (const std::exception& again) {
        std::cerr << "the stop was not sent: " << again.what() << '\n';
      }
    }
  }

  void tick() {
    policy::Timing timing{};
    timing.missed_deadlines = wait();
    timing.state_age = hardware_.read(state_);
    if (!is_ending) obey(hardware_.word());
    controller_.observe(state_, timing, network_.inputs);
    if (!controller_.stopped() && !controller_.stands()) network_.run();
    // The guards hear of an overdue command before it is sent, and with a fresh reading.
    timing.missed_deadlines = count_missed();
    if (timing.missed_deadlines > 0) {
      policy::State fresh{};
      timing.state_age = hardware_.read(fresh);
      static_cast<void>(controller_.publish(fresh, timing, command_));
    }
    if (controller_.act(network_.outputs, command_).ok()) {
      hardware_.write(command_);
      recorder_.record(controller_, state_, network_.inputs, network_.outputs, command_);
    }
    if (controller_.stopped() && !was_stopped_) std::cout << "stopped: " << controller_.stop_reason().message << '\n';
    was_stopped_ = controller_.stopped();
  }

  // Sleeps until the next tick is due, and returns how many have passed without a command.
  float wait() {
    std::this_thread::sleep_until(time_of(++ticks_));
    return count_missed();
  }

  // A tick's deadline is the time of the next.
  float count_missed() {
    float missed = 0;
    for (; Clock::now() > time_of(ticks_ + 1); ++ticks_) ++missed;
    return missed;
  }

  std::chrono::time_point<Clock, Seconds> time_of(std::int64_t tick) const {
    return start_ + Seconds(static_cast<double>(tick) * policy::kControlDt);
  }

  void obey(Word word) {
    if (word == Word::kStand) controller_.stand();
    if (word == Word::kStop) stop("the operator has stopped it");
    if (word == Word::kQuit) is_ending = 1;
    if (word == Word::kStart) {
      const policy::Status status = controller_.start(state_);
      std::cout << (status.ok() ? "running" : status.message) << '\n';
    }
  }

  // The tick's act gives the same command, and sends it.
  void stop(const char* reason) { static_cast<void>(controller_.stop(reason, command_)); }

  Network network_;
  policy::Recorder recorder_;
  Hardware hardware_;
  policy::GuardedController controller_ = policy::Controller::for_robot();
  policy::State state_{};
  policy::Command command_{};
  Clock::time_point start_ = Clock::now();
  std::int64_t ticks_ = 0;
  bool was_stopped_ = false;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: run_policy STAMPED.onnx NEW_TRACE.jsonl\n";
    return 2;
  }
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { is_ending = 1; });
  try {
    Program(argv[1], argv[2]).run();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
