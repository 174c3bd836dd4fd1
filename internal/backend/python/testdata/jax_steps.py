"""The JAX modules under each transformation, and against the PyTorch trainer."""

import unittest

import jax
import jax.numpy as jnp
import numpy as np
import torch
from booster_t1 import jax_controller as booster
from keeping import jax_controller as keeping
from pup import jax_training, training
from pup.constants import JOINTS
from small import jax_training as small
from unitree_gym_g1 import jax_controller as gym
from unitree_gym_g1 import numpy_controller as gym_numpy
from unitree_gym_g1.constants import JOINTS as LEGS

KEY = jax.random.key(0)


def close(got, want):
    np.testing.assert_allclose(got, want, atol=2e-5)


def sensed(random, *batch):
    widths = {"command": 3, "joint_pos": 12, "joint_vel": 12, "root_ang_vel": 3, "root_quat": 4}
    signals = {name: random.normal(size=(*batch, width)).astype(np.float32) for name, width in widths.items()}
    signals["root_quat"] /= np.linalg.norm(signals["root_quat"], axis=-1, keepdims=True)
    return signals


def network(obs, gain):
    return {"actions": gain * obs[..., 9:21], "h_out": np.zeros(64, np.float32), "c_out": np.zeros(64, np.float32)}


class Controller(unittest.TestCase):
    controller = gym.Controller.for_simulator(LEGS[::-1], "xyzw")

    def rollout(self, gain, signals):
        def tick(memory, now):
            inputs, memory = self.controller.observe(memory, **now)
            command, memory = self.controller.act(memory, network(inputs["obs"], gain))
            return memory, (inputs["obs"], command.position)

        return jax.lax.scan(tick, self.controller.start(), signals)

    def test_a_scan_in_a_batch_is_the_numpy_controller(self):
        signals = sensed(np.random.default_rng(0), 3, 6)
        signals["joint_vel"][2, 4, 0] = np.nan
        memory, (obs, targets) = jax.jit(jax.vmap(self.rollout, (None, 0)))(0.5, signals)
        one = gym_numpy.Controller.for_simulator(LEGS[::-1], "xyzw")
        for tick in range(6):
            seen = one.observe(**{name: values[1, tick] for name, values in signals.items()})["obs"]
            close(obs[1, tick], seen[0])
            close(targets[1, tick], one.act(network(seen, 0.5)).position)
        self.assertEqual([gym.FAULTS[code] for code in memory.faults], ["", "", "signal joint_vel is not finite"])
        self.assertFalse(obs[2, 4:].any() or targets[2, 4:].any())

    def test_a_gradient_flows_through_the_fed_back_action(self):
        signals = sensed(np.random.default_rng(1), 3)
        fed_back = jax.jit(lambda gain: self.rollout(gain, signals)[1][0][-1, 33:45].sum())
        slope = jax.grad(fed_back)(0.5)
        self.assertGreater(abs(slope), 0.1)
        np.testing.assert_allclose(slope, fed_back(1.5) - fed_back(0.5), rtol=1e-4)

    def test_a_bad_value_does_not_outlive_a_reset(self):
        controller = keeping.Controller.for_simulator(["a", "b"], "wxyz")
        _, memory = controller.observe(controller.start(), joint_pos=np.array([np.nan, 1]))
        _, memory = controller.act(memory, {"actions": np.zeros(2)})
        inputs, memory = controller.observe(controller.reset(memory), joint_pos=np.array([2.0, 3]))
        close(inputs["obs"], [0, 10, 20, 30])

    def test_a_batch_without_vmap_is_refused(self):
        with self.assertRaisesRegex(ValueError, "give a batch through jax.vmap"):
            self.controller.observe(self.controller.start(), **sensed(np.random.default_rng(2), 5))

    def test_a_count_is_marked_before_it_overflows(self):
        _, memory = self.controller.observe(self.controller.start(), **sensed(np.random.default_rng(3)))
        late = jax.tree.map(lambda value: value + (2**31 - 9) if value.dtype == jnp.int32 else value, memory)
        late = late._replace(faults=memory.faults)
        for given, words in [(memory, ""), (late, "a clock has run for longer than 32 bits can count")]:
            _, after = self.controller.act(given, network(np.zeros(47, np.float32), 1))
            self.assertEqual(gym.FAULTS[after.faults].split(":")[0], words)

    def test_a_clock_that_needs_64_bits_asks_for_them(self):
        self.assertFalse(gym.NEEDS_X64)
        with self.assertRaisesRegex(RuntimeError, "jax_enable_x64"):
            booster.Controller.for_robot_without_guards()


class Trainer(unittest.TestCase):
    trainer = jax_training.Trainer(JOINTS, "wxyz")

    def signals(self, random, envs):
        widths = {"foot_heights": 4, "root_lin_vel": 3, "root_pos": 3, "torque": 12}
        others = {name: random.uniform(size=(envs, width)).astype(np.float32) for name, width in widths.items()}
        return {**sensed(random, envs), **others}

    def test_rewards_and_the_critic_are_those_of_pytorch(self):
        @jax.jit
        @jax.vmap
        def tick(memory, before, action, after):
            seen, memory = self.trainer.observe(memory, before, KEY)
            _, memory = self.trainer.act(memory, {"actions": action})
            score, memory = self.trainer.score(memory, after)
            return seen, score, memory

        random, other = np.random.default_rng(4), training.Trainer(JOINTS, "wxyz", 16)
        memory = jax.vmap(self.trainer.start, axis_size=16)()
        for _ in range(3):
            given = self.signals(random, 16), random.normal(size=(16, 12)).astype(np.float32), self.signals(random, 16)
            seen, score, memory = tick(memory, *given)
            before, action, after = jax.tree.map(torch.tensor, given)
            want = other.observe(before)
            other.act({"actions": action})
            jax.tree.map(close, (seen.clean, seen.critic), (want.clean, want.critic))
            jax.tree.map(
                lambda got, wanted: np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5),
                tuple(score),
                tuple(other.score(after)),
            )
        self.assertTrue(score.terminated.any() and not score.terminated.all())

    def test_the_noise_follows_the_key_and_the_contract(self):
        signals = {name: values[0] for name, values in self.signals(np.random.default_rng(5), 1).items()}
        observe = jax.jit(jax.vmap(lambda key: self.trainer.observe(self.trainer.start(), signals, key)[0]))
        keys = jax.random.split(KEY, 2000)
        seen = observe(keys)
        noise = np.asarray(seen.actor["obs"] - seen.clean["obs"])
        sizes = np.repeat([0.3 * 0.25, 0.05, 0, 0.03, 1.5 * 0.05, 0], [3, 3, 3, 12, 12, 14])
        np.testing.assert_allclose(np.abs(noise).max(0), sizes, rtol=0.01, atol=1e-6)
        self.assertLess(abs(np.corrcoef(noise[:, 9], noise[:, 21])[0, 1]), 0.1)
        np.testing.assert_array_equal(observe(keys).actor["obs"], seen.actor["obs"])

    def test_pushes_and_reset_noise_have_the_contracts_sizes(self):
        def tick(until, key):
            push, until = self.trainer.pushes(until, key)
            return until, push["root_lin_vel"]

        pushes = np.asarray(jax.lax.scan(tick, self.trainer.push_interval(KEY), jax.random.split(KEY, 20000))[1])
        gaps = np.diff(np.flatnonzero(pushes.any(1))) * 0.02
        shortest, longest = jax_training._PUSH_SECONDS
        self.assertTrue(shortest - 0.02 <= gaps.min() < gaps.max() <= longest + 0.02)
        np.testing.assert_allclose(np.abs(pushes).max(0), jax_training._PUSHES["root_lin_vel"], rtol=0.1)
        offsets = jax.vmap(self.trainer.reset_noise)(jax.random.split(KEY, 500))
        for name, sizes in jax_training._RESET_NOISE.items():
            np.testing.assert_allclose(np.abs(offsets[name]).max(0), sizes, rtol=0.05)

    def test_a_command_of_zero_has_a_gradient(self):
        signals = {name: values[0] for name, values in self.signals(np.random.default_rng(6), 1).items()}
        _, memory = self.trainer.observe(self.trainer.start(), signals, KEY)
        _, memory = self.trainer.act(memory, {"actions": np.zeros(12)})
        reward = jax.jit(lambda command: self.trainer.score(memory, {**signals, "command": command})[0].reward)
        self.assertTrue(np.isfinite(jax.grad(reward)(jnp.zeros(3))).all())

    def test_what_is_no_memory_of_one_environment_is_refused(self):
        with self.assertRaisesRegex(TypeError, "takes the Memory"):
            self.trainer.reset(True)
        with self.assertRaisesRegex(ValueError, "jax.vmap"):
            self.trainer.act(jax.vmap(self.trainer.start, axis_size=2)(), {"actions": np.zeros(12)})
        with self.assertRaisesRegex(TypeError, "takes no count"):
            jax_training.Trainer(JOINTS, "wxyz", 8)

    def test_bodies_bind_by_name(self):
        trainer = small.Trainer(["a", "b"], "wxyz", ["tip", "other", "base"])
        signals = {"joint_pos": np.zeros(2), "touch": np.array([[1.0], [2], [3]])}
        seen, _ = trainer.observe(trainer.start(), signals, KEY)
        close(seen.critic["all"], [3, 1, 0])
        with self.assertRaisesRegex(ValueError, "a row for each of 3 bodies"):
            trainer.observe(trainer.start(), {**signals, "touch": np.zeros((2, 1))}, KEY)


unittest.main()
