"""Trains the pup with rsl-rl's PPO. The observations, the gains and the rewards all come from the contract.

pip install mujoco rsl-rl-lib==6.1.0 onnxscript
lockstep gen contract.cue --lang python -o .
python train.py retrained.onnx
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import pup
import torch
from mujoco.rollout import Rollout
from pup import training
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict
from torch import Tensor

FEET = ("front_left_foot", "front_right_foot", "rear_left_foot", "rear_right_foot")
# Each episode draws vx, vy and yaw_rate from these ranges. A share of them are commanded to stand.
LEAST_COMMAND, MOST_COMMAND = (-0.6, -0.4, -1.5), (1.0, 0.4, 1.5)
STANDING_SHARE = 0.1
# Each tick's targets reach the motors up to this many physics steps late.
LONGEST_DELAY = 3


def load_scene() -> mujoco.MjModel:
    """Gives the scene servos with the contract's gains, and a sensor on each foot."""
    spec = mujoco.MjSpec.from_file(str(Path(__file__).with_name("scene.xml")))
    spec.option.timestep = 1 / pup.PHYSICS_HZ["mujoco"]
    for joint, kp, kd, effort in zip(pup.JOINTS, pup.KP, pup.KD, pup.EFFORT_LIMITS, strict=True):
        servo = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-effort, effort))
        servo.biastype, servo.gainprm[0], servo.biasprm[1:3] = mujoco.mjtBias.mjBIAS_AFFINE, kp, (-kp, -kd)
    for foot in FEET:
        spec.add_sensor(type=mujoco.mjtSensor.mjSENS_FRAMEPOS, objtype=mujoco.mjtObj.mjOBJ_XBODY, objname=foot)
    return spec.compile()


class Pups:
    """A batch of robots, as rsl-rl wants it. The scene has its joints in the contract's order."""

    def __init__(self, num_envs: int) -> None:
        self.num_envs, self.num_actions, self.device, self.cfg = num_envs, len(pup.JOINTS), "cpu", None
        self.model = load_scene()
        self.data, self.physics = mujoco.MjData(self.model), Rollout(nthread=0)
        self.trainer = training.Trainer(pup.JOINTS, "wxyz", num_envs)
        self.state = np.zeros((num_envs, 1 + self.model.nq + self.model.nv))
        self.qpos, self.qvel = np.split(self.state[:, 1:], [self.model.nq], axis=1)
        self.feet = np.zeros((num_envs, self.model.nsensordata))
        self.targets = np.zeros((num_envs, self.num_actions))
        self.commands = torch.zeros(num_envs, 3)
        self.reset(torch.ones(num_envs, dtype=torch.bool))

    def reset(self, mask: Tensor) -> None:
        self.trainer.reset(mask)
        rows, noise = mask.numpy(), self.trainer.reset_noise()
        self.qpos[rows], self.qvel[rows], self.targets[rows] = self.model.qpos0, 0, pup.Q0
        self.qpos[rows, 7:] = pup.Q0 + noise["joint_pos"].numpy()[rows]
        self.qvel[rows, 6:] = noise["joint_vel"].numpy()[rows]
        drawn = torch.lerp(torch.tensor(LEAST_COMMAND), torch.tensor(MOST_COMMAND), torch.rand(self.num_envs, 3))
        self.commands[mask] = (drawn * (torch.rand(self.num_envs, 1) > STANDING_SHARE))[mask]
        seen = self.trainer.observe(self.signals())
        self.observations = TensorDict({**seen.actor, **seen.critic}, batch_size=[self.num_envs])

    def signals(self) -> dict[str, Tensor]:
        qpos, qvel, feet = (torch.tensor(values, dtype=torch.float32) for values in (self.qpos, self.qvel, self.feet))
        # MuJoCo gives a free joint's linear velocity in the world's frame, and its angular velocity in the body's.
        twice = 2 * torch.linalg.cross(qpos[:, 4:7], qvel[:, :3])
        return {
            "joint_pos": qpos[:, 7:],
            "joint_vel": qvel[:, 6:],
            "root_pos": qpos[:, :3],
            "root_quat": qpos[:, 3:7],
            "root_lin_vel": qvel[:, :3] - qpos[:, 3:4] * twice + torch.linalg.cross(qpos[:, 4:7], twice),
            "root_ang_vel": qvel[:, 3:6],
            "foot_heights": feet[:, 2::3],
            "command": self.commands,
        }

    def get_observations(self) -> TensorDict:
        return self.observations

    def step(self, actions: Tensor) -> tuple[TensorDict, Tensor, Tensor, dict[str, Tensor]]:
        targets = self.trainer.act({"actions": actions}).position.numpy()
        self.qvel[:, :3] += self.trainer.pushes()["root_lin_vel"].numpy()
        delays = torch.randint(LONGEST_DELAY + 1, (self.num_envs, 1, 1)).numpy()
        is_late = np.arange(pup.DECIMATION["mujoco"])[:, None] < delays
        controls = np.where(is_late, self.targets[:, None], targets[:, None])
        states, sensed = self.physics.rollout(self.model, self.data, self.state, controls)
        self.state[:], self.feet[:], self.targets[:] = states[:, -1], sensed[:, -1], targets
        score = self.trainer.score(self.signals())
        has_ended = score.terminated | score.timed_out
        self.reset(has_ended)
        return self.observations, score.reward.clamp(min=0), has_ended, {"time_outs": score.timed_out}


def settings(num_envs: int) -> dict[str, Any]:
    network = {"class_name": "MLPModel", "activation": "elu", "obs_normalization": True}
    gaussian = {"class_name": "GaussianDistribution", "init_std": training.PPO_INITIAL_STD}
    return {
        "num_steps_per_env": training.PPO_ROLLOUT_TICKS,
        "obs_groups": {"actor": [*pup.INPUT_SHAPES], "critic": [*pup.INPUT_SHAPES, *training.CRITIC_SHAPES]},
        "actor": network | {"hidden_dims": training.PPO_ACTOR_LAYERS, "distribution_cfg": gaussian},
        "critic": network | {"hidden_dims": training.PPO_CRITIC_LAYERS},
        "algorithm": {
            "class_name": "PPO",
            "gamma": pup.GAMMA,
            "lam": pup.GAE_LAMBDA,
            "clip_param": training.PPO_CLIP,
            "entropy_coef": training.PPO_ENTROPY_WEIGHT,
            "learning_rate": training.PPO_ACTOR_LEARNING_RATE,
            "num_learning_epochs": training.PPO_EPOCHS,
            "num_mini_batches": max(1, num_envs * training.PPO_ROLLOUT_TICKS // training.PPO_MINIBATCH_SIZE),
        },
    }


def export(actor: torch.nn.Module, path: Path) -> None:
    example = torch.zeros(pup.INPUT_SHAPES["obs"])
    program = torch.onnx.export(actor, (example,), input_names=["obs"], output_names=["actions"], verbose=False)
    assert program is not None
    # The exporter notes the paths of your files in each node.
    for node in program.model.graph:
        node.metadata_props.clear()
    program.save(path, external_data=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the ONNX file to write")
    parser.add_argument("--iterations", type=int, default=800, help="default: 800")
    parser.add_argument("--envs", type=int, default=256, help="default: 256")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists")
    torch.set_num_threads(1)
    torch.manual_seed(0)

    def report(runner: OnPolicyRunner, iteration: int, *_: object) -> None:
        if iteration % 50 == 0:
            print(
                f"iteration {iteration}: {runner.alg.storage.rewards.mean() * pup.CONTROL_HZ:.2f} a second", flush=True
            )

    runner = OnPolicyRunner(Pups(args.envs), settings(args.envs))
    runner.iteration_callbacks.append(report)
    runner.learn(args.iterations)
    export(runner.get_inference_policy().as_onnx().eval(), args.out)


if __name__ == "__main__":
    main()
