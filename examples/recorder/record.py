"""Records an environment that lockstep knows nothing of, to replay it against a contract.

lockstep init walk && lockstep gen walk/contract.cue --lang python -o examples/recorder
python examples/recorder/record.py run.jsonl && lockstep replay walk/contract.cue run.jsonl

Biped stands for your environment, and is laid out as those of Isaac Gym are. record is what you add.
"""

from __future__ import annotations

import sys

import torch
import walk
from torch import Tensor


def to_body(quat_xyzw: Tensor, vector: Tensor) -> Tensor:
    axis, w = quat_xyzw[:, :3], quat_xyzw[:, 3:]
    twice = 2 * torch.linalg.cross(axis, vector)
    turned: Tensor = vector - w * twice + torch.linalg.cross(axis, twice)
    return turned


class Biped:
    """A batch of robots with made-up physics. It builds its own observations, and resets inside its step."""

    dt = 0.02
    dof_names = ("left_hip", "right_hip", "left_knee", "right_knee")

    def __init__(self, count: int) -> None:
        self.add_noise = True
        self.default_dof_pos = torch.tensor([-0.15, -0.15, 0.3, 0.3])
        self.dof_pos, self.dof_vel, self.actions, self.targets = torch.zeros(4, count, 4)
        self.base_quat, self.world_ang_vel = torch.zeros(count, 4), torch.zeros(count, 3)
        self.commands, self.ticks_left = torch.zeros(count, 3), torch.zeros(count)

    def reset(self, done: Tensor) -> Tensor:
        count = int(done.sum())
        self.dof_pos[done], self.dof_vel[done], self.actions[done] = self.default_dof_pos, 0, 0
        self.base_quat[done] = torch.nn.functional.normalize(torch.randn(count, 4))
        self.commands[done], self.ticks_left[done] = torch.randn(count, 3), 10 + 20 * torch.rand(count)
        return self.observe()

    def observe(self) -> Tensor:
        gravity = to_body(self.base_quat, torch.tensor([[0.0, 0, -1]]))
        ang_vel = to_body(self.base_quat, self.world_ang_vel)
        joints = [self.dof_pos - self.default_dof_pos, 0.05 * self.dof_vel]
        obs = torch.cat([0.25 * ang_vel, gravity, self.commands, *joints, self.actions], dim=1)
        return obs + 0.01 * torch.randn_like(obs) if self.add_noise else obs

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        self.actions, self.targets = actions.clone(), self.default_dof_pos + 0.25 * actions
        self.dof_vel = 10 * (self.targets - self.dof_pos)
        self.dof_pos = self.dof_pos + self.dt * self.dof_vel
        self.world_ang_vel, self.ticks_left = torch.randn_like(self.world_ang_vel), self.ticks_left - 1
        done = self.ticks_left <= 0
        return self.reset(done), done


def record(env: Biped, path: str) -> None:
    env.add_noise = False
    recorder = walk.Recorder(path, env.dof_names, "xyzw", env=0, dt=env.dt)
    reset = torch.ones(len(env.dof_pos), dtype=torch.bool)
    obs = env.reset(reset)
    for _ in range(100):
        # These are copied before the step, which changes them in place.
        signals = {
            "joint_pos": env.dof_pos.clone(),
            "joint_vel": env.dof_vel.clone(),
            "root_quat": env.base_quat.clone(),
            "root_ang_vel": to_body(env.base_quat, env.world_ang_vel),
            "command": env.commands.clone(),
        }
        actions = torch.randn_like(env.actions)
        next_obs, done = env.step(actions)
        recorder.record(signals, {"obs": obs}, {"actions": actions}, env.targets, reset=reset)
        obs, reset = next_obs, done


if __name__ == "__main__":
    torch.manual_seed(0)
    record(Biped(8), sys.argv[1])
