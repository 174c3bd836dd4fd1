"""The training module, against ProtoMotions' recorded rewards and against what the contract says."""

import json
import os
import unittest
from pathlib import Path

import protomotions_g1 as package
import torch
from protomotions_g1 import training
from protomotions_g1.torch_controller import Controller
from small import training as small

RECORDED = json.loads(Path(os.environ["REWARDS"]).read_text())
BODY_SIGNALS = [side + name for side in ("body_", "ref_body_") for name in ("pos", "quat", "lin_vel", "ang_vel")]


def standing(envs, steps=5):
    level = torch.tensor([0.0, 0, 0, 1])
    bodies = {
        f"{name}_w": level.expand(envs, 33, 4) if "quat" in name else torch.zeros(envs, 33, 3) for name in BODY_SIGNALS
    }
    joints = {name: torch.zeros(envs, 29) for name in ("joint_pos", "joint_vel")}
    ahead = {"ref_" + name: torch.zeros(envs, steps, 29) for name in joints}
    root = {"root_quat": level.expand(envs, 4), "root_ang_vel": torch.zeros(envs, 3)}
    return {**bodies, **joints, **ahead, **root, "ref_anchor_quat": level.expand(envs, steps, 4)}


def build(envs, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return training.Trainer(RECORDED["joints"], RECORDED["quat"], envs, RECORDED["bodies"], generator=generator)


def score(cases):
    """Takes two ticks, which send the previous target and the target."""
    given = {name: torch.tensor([case[name] for case in cases]) for name in cases[0]}
    trainer, signals = build(len(cases)), standing(len(cases))
    for target in (given["previous_target"], given["target"]):
        trainer.observe(signals)
        trainer.act({"actions": (target - torch.tensor(package.Q0)) / torch.tensor(package.ACTION_SCALE)})
    return trainer.score({"joint_pos": given["joint_pos"], **{f"{name}_w": given[name] for name in BODY_SIGNALS}})


def close(got, want, tolerance=1e-5):
    torch.testing.assert_close(got, torch.as_tensor(want, dtype=got.dtype), atol=tolerance, rtol=0)


class ProtoMotions(unittest.TestCase):
    def test_every_recorded_case(self):
        cases = RECORDED["cases"]
        got = score([case["inputs"] for case in cases])
        self.assertEqual(training.REWARD_WEIGHTS, {name: term["weight"] for name, term in RECORDED["terms"].items()})
        for name in RECORDED["terms"]:
            close(got.terms[name], [case["terms"][name] for case in cases])
        close(got.reward, [case["reward"] for case in cases])
        self.assertEqual(got.terminated.tolist(), [case["terminated"] for case in cases])
        self.assertEqual(got.terminations["anchor_height"].tolist(), got.terminated.tolist())
        close(got.reward[0], 4.5, 1e-6)
        print("rewards", float((got.reward - torch.tensor([case["reward"] for case in cases])).abs().max()))

    def test_l2c2(self):
        pairs = RECORDED["l2c2"]["pairs"]
        self.assertEqual(set(training.PAIRED_INPUTS), set(pairs))
        for case in RECORDED["l2c2"]["cases"]:
            noisy = {name: torch.tensor(values, requires_grad=True) for name, values in case["inputs"].items()}
            clean = {name: noisy[twin] for name, twin in pairs.items()}
            means = [torch.tensor(case[name], requires_grad=True) for name in ("mean_noisy", "mean_clean")]
            loss = training.l2c2(*means, noisy, clean)
            close(loss, case["loss"])
            loss.backward()
            self.assertEqual([bool(mean.grad.any()) for mean in means], [case["loss"] > 0] * 2)
            self.assertTrue(
                all(value.grad is None for value in noisy.values()), "a gradient flows through the denominator"
            )

    def test_the_value_loss_takes_the_worse_error(self):
        value, old, returns = torch.tensor([1.0, 1, 0.1]), torch.zeros(3), torch.tensor([1.0, -1, 1])
        close(training.clipped_value_loss(value, old, returns, 0.2), (0.8**2 + 2**2 + 0.9**2) / 3)
        self.assertRaises(ValueError, training.clipped_value_loss, value[:, None], old, returns, 0.2)

    def test_the_clean_inputs_are_the_controllers_and_the_noise_has_its_size(self):
        envs = 500
        signals = {**standing(envs), "joint_pos": torch.rand(envs, 29), "ref_joint_pos": torch.rand(envs, 5, 29)}
        seen = build(envs).observe(signals)
        own = {
            name: value[:, 1:] if name.startswith("ref") else value
            for name, value in signals.items()
            if "body" not in name
        }
        torch.testing.assert_close(
            seen.clean, Controller.for_simulator(RECORDED["joints"], "xyzw", envs).observe(**own)
        )
        noise = {name: (seen.actor[name] - seen.clean[name]).abs().amax(0) for name in seen.actor}
        close(
            noise["noisy_reduced_coords_obs"] / torch.tensor([0.01] * 29 + [0.5] * 29 + [0.2] * 3 + [0.1] * 3),
            [1] * 64,
            0.03,
        )
        close(noise["noisy_mimic_reduced_coords_target_poses"], ([0.1] * 6 + [0] * 58) * 4, 0.003)
        self.assertEqual(noise["historical_previous_processed_actions"].max(), 0)
        self.assertEqual(seen.critic["privileged"].shape, (envs, training.CRITIC_SHAPES["privileged"][1]))
        torch.testing.assert_close(seen.actor, build(envs).observe(signals).actor)

    def test_reset_noise_and_pushes(self):
        trainer = build(2000)
        offsets = trainer.reset_noise()
        close(offsets["root_rpy"].abs().amax(0), [0.1, 0.1, 0.2], 0.002)
        close(offsets["joint_pos"].amin(0), [-0.1] * 29, 0.002)
        pushes = torch.stack([trainer.pushes()["root_lin_vel"] for _ in range(150)])
        first = pushes.any(2).int().argmax(0) + 1
        self.assertEqual((first.min(), first.max(), pushes.any(2).any(0).all()), (50, 150, True))
        close(pushes.abs().amax((0, 1)), [0.5, 0.5, 0.2], 0.005)

    def test_a_bad_value_ends_its_own_episode_alone(self):
        trainer, signals = build(2), standing(2)
        trainer.observe(signals)
        trainer.act({"actions": torch.zeros(2, 29)})
        signals["body_lin_vel_w"][0, 3, 0] = float("nan")
        got = trainer.score(signals)
        self.assertEqual((got.terminated.tolist(), got.reward.isfinite().all()), ([True, False], True))
        self.assertRaisesRegex(ValueError, "needs the signals body_ang_vel_w", trainer.score, {})
        trainer.reset(got.terminated)
        self.assertRaises(package.OutOfTurnError, trainer.score, signals)
        self.assertRaisesRegex(ValueError, "must name 'head'", training.Trainer, package.JOINTS, "wxyz", 1, ["pelvis"])


class Small(unittest.TestCase):
    """The contract is in trainer_test.go."""

    def test_a_whole_episode(self):
        trainer = small.Trainer(["b", "a"], "xyzw", 1, ["world", "tip", "base"])
        reference, frames = small.Reference(trainer, os.environ["CLIP"]), torch.zeros(1, dtype=torch.int64)
        signals = {
            "joint_pos": torch.tensor([[2.0, 1]]),
            "touch": torch.tensor([[[9.0], [3], [0]]]),
            **reference.at(frames),
        }
        close(signals["ref_joint_pos"], [[[0, 0], [0, 0.2]]])
        close(reference.at(frames + 9)["ref_body_quat_w"][0, 1], [0, 0, 0.14943813, 0.98877108])
        last, past = reference.at(frames + reference.frames - 1), reference.at(frames + reference.frames)
        close(last["ref_joint_vel"], [[[0, 5], [0, 5]]])
        close(last["ref_body_ang_vel_w"][0, 1], [0, 0, 5], 1e-4)
        self.assertFalse(past["ref_joint_vel"].any() or past["ref_body_ang_vel_w"].any())
        close(past["ref_joint_pos"], last["ref_joint_pos"])
        seen = []
        for tick in range(3):
            seen.append(trainer.observe(signals))
            trainer.act({"actions": torch.zeros(1, 2)})
            got = trainer.score({**signals, **reference.at(frames + tick + 1)})
            self.assertEqual((bool(got.timed_out), bool(got.terminated)), (tick == 2, False))
        close(got.terms["behind"], [0.3 - 1])
        close(got.reward, [0.02 * (2 * (0.3 - 1) - 1 + 0.3)])
        close(seen[2].critic["all"], [[0, 3, 2]])
        # Noise goes in before the scale, and each frame keeps its own.
        close(seen[1].clean["obs"], [[10, 20, 10, 20]])
        close(seen[1].actor["obs"][0, :2], seen[0].actor["obs"][0, 2:], 0)
        self.assertTrue(seen[1].actor["obs"][0, 0] != seen[1].actor["obs"][0, 2] and seen[1].actor["obs"][0, 3] == 20)


unittest.main()
