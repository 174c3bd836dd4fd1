// The baselines: each controller written for one robot and for speed, with its orders fixed in the source. They make
// the same promises as generated code: bad input is refused before anything changes, quaternions are normalised, and
// all five channels are filled.
#pragma once

#include "protomotions_g1.hpp"
#include "unitree_lab_g1.hpp"

namespace handwritten {

namespace lab = unitree_lab_g1;
namespace proto = protomotions_g1;

struct Result {
  bool good;
  bool ok() const { return good; }
};

// This is the test that generated code makes, so that the comparison is of everything else.
template <std::size_t kCount>
bool finite(const std::array<float, kCount>& values) {
  return lab::detail::all_finite<kCount>(values.data());
}

struct Quat {
  float w, x, y, z;

  bool set(const std::array<float, 4>& q) {
    const float squares = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3], scale = 1 / std::sqrt(squares);
    *this = {q[0] * scale, q[1] * scale, q[2] * scale, q[3] * scale};
    return squares >= 0.98f && squares <= 1.02f;
  }

  void gravity(float* out) const {
    out[0] = 2 * (w * y - x * z);
    out[1] = -2 * (y * z + w * x);
    out[2] = 2 * (x * x + y * y) - 1;
  }
};

class Lab {
 public:
  Lab() {
    for (std::size_t i = 0; i < 29; ++i) kp_[kMotors[i]] = lab::kKp[i], kd_[kMotors[i]] = lab::kKd[i];
  }

  Result observe(const lab::State& s, lab::Inputs& in) {
    Quat q;
    if (!q.set(s.root_quat) || !finite(s.joint_pos) || !finite(s.joint_vel) || !finite(s.root_ang_vel) || !finite(s.command)) return {false};
    float* h = history_.data();
    // Each term's oldest frame falls into the place of the newest frame of the term before, which is set next.
    std::memmove(h, h + 3, 42 * sizeof(float));
    std::memmove(h + 45, h + 74, 406 * sizeof(float));
    for (std::size_t i = 0; i < 3; ++i) h[12 + i] = 0.2f * s.root_ang_vel[i];
    q.gravity(h + 27);
    h[42] = std::clamp(s.command[0], -0.5f, 1.0f);
    h[43] = std::clamp(s.command[1], -0.3f, 0.3f);
    h[44] = std::clamp(s.command[2], -0.2f, 0.2f);
    for (std::size_t i = 0; i < 29; ++i) {
      h[161 + i] = s.joint_pos[kMotors[i]] - lab::kQ0[i];
      h[306 + i] = 0.05f * s.joint_vel[kMotors[i]];
    }
    std::memcpy(h + 451, last_action_.data(), sizeof last_action_);
    if (!started_) {
      started_ = true;
      for (const auto& [start, width] : {std::pair{0, 3}, {15, 3}, {30, 3}, {45, 29}, {190, 29}, {335, 29}}) {
        for (int frame = 0; frame < 4; ++frame) std::copy_n(h + start + 4 * width, width, h + start + frame * width);
      }
    }
    in.obs = history_;
    return {true};
  }

  Result act(const lab::Outputs& out, lab::Command& command) {
    if (!finite(out.actions)) return {false};
    for (std::size_t i = 0; i < 29; ++i) command.position[kMotors[i]] = lab::kQ0[i] + 0.25f * out.actions[i];
    command.velocity = command.torque = {};
    command.kp = kp_;
    command.kd = kd_;
    last_action_ = out.actions;
    return {true};
  }

 private:
  static constexpr std::uint8_t kMotors[29] = {0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28};
  std::array<float, 480> history_{};
  std::array<float, 29> last_action_{}, kp_{}, kd_{};
  bool started_ = false;
};

class Proto {
 public:
  Result observe(const proto::State& s, proto::Inputs& in) {
    Quat q, refs[4];
    if (!q.set(s.root_quat) || !finite(s.joint_pos) || !finite(s.joint_vel) || !finite(s.root_ang_vel)) return {false};
    for (std::size_t step = 0; step < 4; ++step) {
      if (!refs[step].set(s.ref_anchor_quat[step]) || !finite(s.ref_joint_pos[step]) || !finite(s.ref_joint_vel[step])) return {false};
    }
    float sin = std::sin(s.joint_pos[12] / 2), cos = std::cos(s.joint_pos[12] / 2);
    q = {q.w * cos - q.z * sin, q.x * cos + q.y * sin, q.y * cos - q.x * sin, q.z * cos + q.w * sin};
    sin = std::sin(s.joint_pos[13] / 2), cos = std::cos(s.joint_pos[13] / 2);
    q = {q.w * cos - q.x * sin, q.x * cos + q.w * sin, q.y * cos + q.z * sin, q.z * cos - q.y * sin};
    sin = std::sin(s.joint_pos[14] / 2), cos = std::cos(s.joint_pos[14] / 2);
    q = {q.w * cos - q.y * sin, q.x * cos - q.z * sin, q.y * cos + q.w * sin, q.z * cos + q.x * sin};

    float* obs = in.noisy_reduced_coords_obs.data();
    std::memcpy(obs, s.joint_pos.data(), sizeof s.joint_pos);
    std::memcpy(obs + 29, s.joint_vel.data(), sizeof s.joint_vel);
    std::memcpy(obs + 58, s.root_ang_vel.data(), sizeof s.root_ang_vel);
    q.gravity(obs + 61);
    for (std::size_t step = 0; step < 4; ++step) {
      const Quat& r = refs[step];
      const float w = q.w * r.w + q.x * r.x + q.y * r.y + q.z * r.z, x = q.w * r.x - q.x * r.w - q.y * r.z + q.z * r.y;
      const float y = q.w * r.y + q.x * r.z - q.y * r.w - q.z * r.x, z = q.w * r.z - q.x * r.y + q.y * r.x - q.z * r.w;
      float* block = in.noisy_mimic_reduced_coords_target_poses.data() + 64 * step;
      block[0] = 1 - 2 * (y * y + z * z), block[1] = 2 * (x * y + w * z), block[2] = 2 * (x * z - w * y);
      block[3] = 2 * (x * z + w * y), block[4] = 2 * (y * z - w * x), block[5] = 1 - 2 * (x * x + y * y);
      std::memcpy(block + 6, s.ref_joint_vel[step].data(), sizeof s.joint_vel);
      std::memcpy(block + 35, s.ref_joint_pos[step].data(), sizeof s.joint_pos);
    }
    in.historical_previous_processed_actions = last_target_;
    return {true};
  }

  Result act(const proto::Outputs& out, proto::Command& command) {
    std::array<float, 29> target;
    for (std::size_t i = 0; i < 29; ++i) target[i] = proto::kQ0[i] + proto::kActionScale[i] * out.actions[i];
    if (!finite(target)) return {false};
    command = {target, {}, {}, proto::kKp, proto::kKd};
    last_target_ = target;
    return {true};
  }

 private:
  std::array<float, 29> last_target_{};
};

}  // namespace handwritten
