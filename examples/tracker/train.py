"""Trains one tracker with rsl-rl's PPO, evaluates it, and exports it as a stamped model. ablate.py runs this."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import torch
from environment import Environment
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict
from torch import Tensor

import policy
from policy import training

TRAINING_ENVS, EVALUATION_ENVS = 128, 16
ACTIONS = len(policy.ACTION_JOINTS)
CLEAN = "clean "

Driver = Callable[[Environment, training.Observations], Tensor]


def as_batch(seen: training.Observations) -> TensorDict:
    clean = {CLEAN + name: value for name, value in seen.clean.items()}
    return TensorDict({**seen.actor, **seen.critic, **clean}, batch_size=[len(next(iter(clean.values())))])


class L2C2:
    """Takes the place of the one further loss that rsl-rl's PPO allows the actor, which it calls symmetry."""

    use_mirror_loss = True
    mirror_loss_coeff = training.PPO_L2C2_WEIGHT

    def augment_batch(self, batch: RolloutStorage.Batch, size: int) -> None:
        """Adds no samples."""

    def compute_loss(self, actor: MLPModel, batch: RolloutStorage.Batch, size: int) -> Tensor:
        clean = {name: batch.observations[CLEAN + name] for name in policy.INPUT_SHAPES}
        return training.l2c2(actor.output_mean, actor(clean), batch.observations, clean)


def build(example: TensorDict) -> PPO:
    groups = {"actor": list(policy.INPUT_SHAPES), "critic": list(training.CRITIC_SHAPES)}
    gaussian = {"class_name": "GaussianDistribution", "init_std": training.PPO_INITIAL_STD}
    actor = MLPModel(
        example, groups, "actor", ACTIONS, training.PPO_ACTOR_LAYERS, "elu", True, distribution_cfg=gaussian
    )
    critic = MLPModel(example, groups, "critic", 1, training.PPO_CRITIC_LAYERS, "elu", True)
    ppo = PPO(
        actor,
        critic,
        RolloutStorage("rl", TRAINING_ENVS, training.PPO_ROLLOUT_TICKS, example, [ACTIONS]),
        num_learning_epochs=training.PPO_EPOCHS,
        num_mini_batches=max(1, TRAINING_ENVS * training.PPO_ROLLOUT_TICKS // training.PPO_MINIBATCH_SIZE),
        clip_param=training.PPO_CLIP,
        gamma=policy.GAMMA,
        lam=policy.GAE_LAMBDA,
        entropy_coef=training.PPO_ENTROPY_WEIGHT,
        max_grad_norm=training.PPO_MAX_GRADIENT_NORM,
        use_clipped_value_loss=training.PPO_CLIP_VALUE_LOSS,
        schedule="fixed",
    )
    rates = ((actor, training.PPO_ACTOR_LEARNING_RATE), (critic, training.PPO_CRITIC_LEARNING_RATE))
    ppo.optimizer = torch.optim.Adam([{"params": model.parameters(), "lr": rate} for model, rate in rates])
    ppo.symmetry = L2C2() if training.PPO_L2C2_WEIGHT > 0 else None
    return ppo


def learn(ppo: PPO, env: Environment, iterations: int) -> None:
    seen = as_batch(env.trainer.observe(env.signals))
    for _ in range(iterations):
        with torch.no_grad():
            for _ in range(training.PPO_ROLLOUT_TICKS):
                score = env.step(env.trainer.act({"actions": ppo.act(seen)}).position)
                cut_short = (score.timed_out | (env.frames >= env.reference.frames)) & ~score.terminated
                env.reset(score.terminated | cut_short)
                seen = as_batch(env.trainer.observe(env.signals))
                ppo.process_env_step(seen, score.reward, score.terminated | cut_short, {"time_outs": cut_short})
            ppo.compute_returns(seen)
        ppo.update()


def by_actor(actor: MLPModel) -> Driver:
    return lambda env, seen: env.trainer.act({"actions": actor(seen.actor)}).position


def hold_q0(env: Environment, seen: training.Observations) -> Tensor:
    return env.trainer.act({"actions": torch.zeros(len(env.frames), ACTIONS)}).position


def send_reference(env: Environment, seen: training.Observations) -> Tensor:
    hold_q0(env, seen)  # only to end the tick
    return env.reference.at(env.frames + 1)["ref_joint_pos"][:, 0]


@torch.no_grad()
def evaluate(drive: Driver, scene: Path, clip: Path) -> dict[str, float]:
    """Plays the whole clip with observation noise, and without reset noise, pushes, exploration or realignment."""
    env = Environment(scene, clip, EVALUATION_ENVS, seed=0, disturbed=False)
    errors, targets = [], []
    for _ in range(env.reference.frames - 1):
        targets.append(drive(env, env.trainer.observe(env.signals)))
        env.step(targets[-1])
        errors.append((env.signals["body_pos_w"] - env.signals["ref_body_pos_w"]).norm(dim=-1).mean())
    jitter = torch.stack(targets).diff(n=2, dim=0).abs().mean()
    return {"error_mm": 1000 * float(torch.stack(errors).mean()), "jitter_mrad": 1000 * float(jitter)}


@torch.no_grad()
def record(actor: MLPModel, scene: Path, clip: Path, path: Path) -> None:
    """Writes what the trainer does without noise, for a runtime to be compared with. It goes on past the clip's end."""
    env = Environment(scene, clip, 1, seed=0, disturbed=False)
    recorder = policy.Recorder(path, env.joints, "wxyz", env=0, steps=training.REFERENCE_STEPS)
    for tick in range(env.reference.frames + 10):
        inputs = env.trainer.observe(env.signals).clean
        outputs = {"actions": actor(inputs)}
        command = env.trainer.act(outputs)
        recorder.record(env.signals, inputs, outputs, command, reset=tick == 0)
        env.step(command.position)


class Exported(torch.nn.Module):
    """The actor's mean, with the contract's inputs as separate tensors."""

    def __init__(self, actor: MLPModel) -> None:
        super().__init__()
        self.mean = actor.as_onnx()

    def forward(self, *inputs: Tensor) -> Tensor:
        actions: Tensor = self.mean(torch.cat(inputs, -1))
        return actions


def export(actor: MLPModel, folder: Path) -> None:
    example, bare = tuple(torch.zeros(shape) for shape in policy.INPUT_SHAPES.values()), folder / "actor.onnx"
    names = list(policy.INPUT_SHAPES)
    torch.onnx.export(
        Exported(actor).eval(),
        example,
        bare,
        input_names=names,
        output_names=["actions"],
        verbose=False,
    )
    policy.stamp_model(bare, folder / "stamped.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("scene", "clip", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--iterations", type=int, required=True)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)

    env = Environment(args.scene, args.clip, TRAINING_ENVS, args.seed, disturbed=True)
    ppo = build(as_batch(env.trainer.observe(env.signals)))
    drivers = {"hold_q0": hold_q0, "send_reference": send_reference, "untrained": by_actor(ppo.actor)}
    results = {name: evaluate(drive, args.scene, args.clip) for name, drive in drivers.items()}
    learn(ppo, env, args.iterations)
    ppo.eval_mode()
    results["trained"] = evaluate(by_actor(ppo.actor), args.scene, args.clip)

    args.folder.mkdir(parents=True)
    export(ppo.actor, args.folder)
    record(ppo.actor, args.scene, args.clip, args.folder / "trace.jsonl")
    (args.folder / "results.json").write_text(json.dumps(results, indent=2), encoding="utf-8")


if __name__ == "__main__":
    main()
