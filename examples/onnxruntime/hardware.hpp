// A pretend robot for robot.cpp. Replace the bodies of these methods with calls of your SDK. None may wait.
#pragma once

#include "policy.hpp"

enum class Word { kNone, kStand, kStart, kStop, kQuit };

class Hardware {
 public:
  // Fills in the newest state as the hardware has it, and returns its age in seconds.
  // Motor i is in the slot policy::kMotorSlots[i].
  float read(policy::State& state) const {
    state.joint_pos = positions_;
    state.joint_vel = {};
    state.root_quat = {1, 0, 0, 0};
    state.root_ang_vel = {};
    state.command = {0.5F, 0, 0};
    return 0.001F;
  }

  // Sends position, velocity, torque, kp and kd. These joints go a part of the way at once, unless they are limp.
  void write(const policy::Command& command) {
    for (std::size_t motor = 0; motor < policy::kNumJoints; ++motor) {
      if (command.kp[motor] > 0) positions_[motor] += 0.2F * (command.position[motor] - positions_[motor]);
    }
  }

  // Gives each press of a button once. This operator is too early with the first kStart.
  Word word() {
    switch (++ticks_) {
      case 10:
        return Word::kStand;
      case 20:
      case 170:
        return Word::kStart;
      case 200:
        return Word::kQuit;
      default:
        return Word::kNone;
    }
  }

 private:
  std::array<float, policy::kNumJoints> positions_{};
  int ticks_ = 0;
};
