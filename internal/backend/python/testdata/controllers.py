"""What the controllers promise beyond their numbers, which the agreement tests cover."""

import importlib
import os
import unittest

import numpy as np
import onnxruntime
import torch

ENVS = 5
COMMON = {"joint_pos": (29,), "joint_vel": (29,), "root_ang_vel": (3,), "root_quat": (4,)}
TRACKING = {**COMMON, "ref_anchor_quat": (4, 4), "ref_joint_pos": (4, 29), "ref_joint_vel": (4, 29)}
# Between them: history, a clock, recurrent state, kinematics, reference steps and filters.
SIGNALS = {
    "unitree_lab_g1": {**COMMON, "command": (3,)},
    "unitree_gym_g1": {**COMMON, "command": (3,), "joint_pos": (12,), "joint_vel": (12,)},
    "protomotions_g1": TRACKING,
    "protomotions_g1_filtered": TRACKING,
}


def build(name, envs=ENVS, **options):
    package = importlib.import_module(name)
    module = importlib.import_module(name + ".torch_controller")
    return module.Controller.for_simulator(package.JOINTS[::-1], "xyzw", envs, **options)


def single(name):
    module = importlib.import_module(name + ".numpy_controller")
    return module.Controller.for_simulator(importlib.import_module(name).JOINTS[::-1], "xyzw")


def ticks(name, count=6):
    """Yields a mask, signals and the network's outputs. Environment 1 is reset on the fourth tick."""
    torch.manual_seed(0)
    for tick in range(count):
        signals = {key: torch.randn(ENVS, *shape) / 2 for key, shape in SIGNALS[name].items()}
        for key, value in signals.items():
            if key.endswith("quat"):
                value /= value.norm(dim=-1, keepdim=True)
        shapes = importlib.import_module(name).OUTPUT_SHAPES
        outputs = {key: torch.randn(ENVS, *shape[1:]) for key, shape in shapes.items()}
        yield torch.arange(ENVS) == (1 if tick == 3 else -1), signals, outputs


def step(controller, mask, signals, outputs):
    controller.reset(mask)
    return [*controller.observe(**signals).values(), *controller.act(outputs)]


def each(values, change):
    return {key: change(value) for key, value in values.items()}


class Batched(unittest.TestCase):
    def test_each_environment_is_a_robot_of_its_own(self):
        for name in SIGNALS:
            batch, robots = build(name), [single(name) for _ in range(ENVS)]
            for mask, signals, outputs in ticks(name):
                got = step(batch, mask, signals, outputs)
                for env, robot in enumerate(robots):
                    if mask[env]:
                        robot.reset()
                    inputs = robot.observe(**{key: value[env].numpy() for key, value in signals.items()})
                    command = robot.act({key: value[env].numpy() for key, value in outputs.items()})
                    for ours, theirs in zip(got, [*inputs.values(), *command], strict=True):
                        np.testing.assert_allclose(ours[env].flatten(), theirs.flatten(), atol=1e-5)

    def test_a_bad_value_marks_its_environment_and_spoils_no_other(self):
        for name, shapes in SIGNALS.items():
            for key in [*shapes, *importlib.import_module(name).OUTPUT_SHAPES]:
                clean, spoilt = build(name), build(name)
                for tick, (mask, signals, outputs) in enumerate(ticks(name)):
                    want = step(clean, mask, signals, outputs)
                    if tick == 1:
                        {**signals, **outputs}[key][1].view(-1)[-1] = float("nan")
                    got, marked = step(spoilt, mask, signals, outputs), tick in (1, 2)
                    self.assertEqual((spoilt.faults != 0).tolist(), [False, marked, False, False, False], key)
                    rows = [0, 2, 3, 4] if marked else slice(None)
                    self.assertTrue(all(torch.equal(a[rows], b[rows]) for a, b in zip(got, want, strict=True)), key)
                    self.assertTrue(all(tensor.isfinite().all() for tensor in got))
                    if marked:
                        reason = importlib.import_module(name + ".torch_controller").FAULTS[spoilt.faults[1]]
                        self.assertIn(key, reason.replace(".", "_"))

    def test_the_caller_may_reuse_its_tensors(self):
        for name in SIGNALS:
            careful, careless = build(name), build(name)
            for mask, signals, outputs in ticks(name):
                want = step(careful, mask, each(signals, torch.clone), each(outputs, torch.clone))
                got = step(careless, mask, signals, outputs)
                torch.testing.assert_close(got, want)
                for tensor in [*signals.values(), *outputs.values(), *got]:
                    tensor[0] = 7
                    self.assertFalse((tensor[1] == 7).any())

    def test_any_dtype(self):
        for name in SIGNALS:
            for dtype, tolerance in ((torch.float64, 1e-5), (torch.float16, 2e-2), (torch.bfloat16, 1e-1)):
                usual, other = build(name), build(name, dtype=dtype)
                for mask, signals, outputs in ticks(name):
                    got = step(other, mask, *(each(v, lambda x, d=dtype: x.to(d)) for v in (signals, outputs)))
                    want = [tensor.to(dtype) for tensor in step(usual, mask, signals, outputs)]
                    torch.testing.assert_close(got, want, atol=tolerance, rtol=tolerance)

    def test_no_step_reads_a_value_on_the_host(self):
        # A tensor on the meta device has no values, and cannot be mixed with one of another device.
        for name in SIGNALS:
            controller = build(name).to("meta")
            for mask, signals, outputs in ticks(name, 2):
                got = step(controller, mask.to("meta"), *(each(v, lambda x: x.to("meta")) for v in (signals, outputs)))
                self.assertTrue(all(tensor.is_meta for tensor in got))

    def test_compiles_as_one_graph(self):
        for name in SIGNALS:
            torch.compiler.reset()
            eager, compiled = build(name), build(name)
            backend = "inductor" if name == "unitree_gym_g1" else "aot_eager"
            quick = torch.compile(step, fullgraph=True, backend=backend)
            for tick, arguments in enumerate(ticks(name)):
                arguments[1]["joint_vel"][4] /= tick != 4
                with torch.compiler.set_stance("fail_on_recompile" if tick > 2 else "default"):
                    torch.testing.assert_close(quick(compiled, *arguments), step(eager, *arguments))
                self.assertTrue(torch.equal(compiled.faults, eager.faults))

    def test_exports_to_onnx(self):
        class Tick(torch.nn.Module):
            def __init__(self, controller):
                super().__init__()
                self.controller = controller

            def forward(self, memory, mask, signals, outputs):
                memory = self.controller.pure_reset(self.controller.memory._make(memory), mask)
                inputs, memory = self.controller.pure_observe(memory, **signals)
                command, memory = self.controller.pure_act(memory, outputs)
                return *inputs.values(), *command, *memory

        for name in ("unitree_lab_g1", "unitree_gym_g1", "protomotions_g1_filtered"):
            controller = build(name)
            memory = [tensor.clone() for tensor in controller.memory]
            program = torch.onnx.export(Tick(controller).eval(), (memory, *next(ticks(name)), {}), verbose=False)
            session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
            memory = [tensor.numpy() for tensor in memory]
            for mask, signals, outputs in ticks(name):
                values = [*memory, *(tensor.numpy() for tensor in (mask, *signals.values(), *outputs.values()))]
                got = session.run(None, {i.name: v for i, v in zip(session.get_inputs(), values, strict=True)})
                want = step(controller, mask, signals, outputs)
                torch.testing.assert_close(got[: len(want)], [tensor.numpy() for tensor in want])
                memory = got[len(want) :]

    def test_slips_are_refused(self):
        controller, (_, signals, outputs) = build("unitree_lab_g1"), next(ticks("unitree_lab_g1"))
        self.assertRaisesRegex(RuntimeError, "out of turn", controller.act, outputs)
        self.assertRaisesRegex(ValueError, "not a list of indices", controller.reset, torch.arange(ENVS))
        with self.assertRaisesRegex(ValueError, r"command has the shape \(3,\)"):
            controller.observe(**{**signals, "command": torch.zeros(3)})
        controller.observe(**signals)
        self.assertRaisesRegex(ValueError, "pass a dict", controller.act, outputs["actions"])


class Single(unittest.TestCase):
    def setUp(self):
        self.robot = single("protomotions_g1")
        self.signals = each(next(ticks("protomotions_g1"))[1], lambda x: x[0].numpy())

    def test_only_a_value_that_is_not_finite_is_refused(self):
        # Every other column is given, so the array is not contiguous.
        wide = np.zeros((4, 58), np.float32)
        signals = {**self.signals, "ref_joint_vel": wide[:, ::2]}
        for bad in (np.nan, -np.nan, np.inf, -np.inf):
            wide[3, 56] = bad
            self.assertRaisesRegex(ValueError, "ref.joint_vel is not finite", self.robot.observe, **signals)
        for huge in np.float32([3e38, -3e38]):
            wide[3, 56:] = huge, np.nan
            self.assertIn(huge, self.robot.observe(**signals)["noisy_mimic_reduced_coords_target_poses"])

    def test_outputs_must_come_by_name(self):
        self.robot.observe(**self.signals)
        action = np.zeros(29)
        for outputs in (None, action, [action], {"action": action}):
            self.assertRaisesRegex(ValueError, "pass a dict", self.robot.act, outputs)


class Recording(unittest.TestCase):
    def test_writes_the_traces_that_the_go_test_replays(self):
        for name in ("unitree_gym_g1", "protomotions_g1"):
            package, batch, robot = importlib.import_module(name), build(name), single(name)
            path, joints = os.path.join(os.environ["TRACES"], name), package.JOINTS[::-1]
            of_batch = package.Recorder(path + ".torch.jsonl", joints, "xyzw", env=1)
            of_robot = package.Recorder(path + ".numpy.jsonl", joints, "xyzw")
            for mask, signals, outputs in ticks(name):
                batch.reset(mask)
                of_batch.record(signals, batch.observe(**signals), outputs, batch.act(outputs), reset=mask)
                signals, outputs = (each(values, lambda x: x[1].numpy()) for values in (signals, outputs))
                if reset := bool(mask[1]):
                    robot.reset()
                of_robot.record(signals, robot.observe(**signals), outputs, robot.act(outputs).position, reset=reset)
            self.assertRaisesRegex(ValueError, "lack", of_robot.record, {}, {}, {}, [], reset=False)
            self.assertRaisesRegex(TypeError, "indices", of_batch.record, signals, {}, {}, [], reset=torch.arange(2))
            self.assertRaisesRegex(ValueError, "give env", of_batch.record, signals, {}, {}, [], reset=False)


class Guarded(unittest.TestCase):
    def setUp(self):
        self.package = importlib.import_module("unitree_gym_g1")
        self.robot = importlib.import_module("unitree_gym_g1.numpy_controller").Controller.for_robot()
        self.outputs = {name: np.zeros(shape) for name, shape in self.package.OUTPUT_SHAPES.items()}
        still = {name: np.zeros(shape) for name, shape in SIGNALS["unitree_gym_g1"].items()}
        self.signals = {**still, "root_quat": [1, 0, 0, 0], "state_age": 0.001, "missed_deadlines": 0}

    def test_a_slip_is_raised_and_stops_the_robot(self):
        self.robot.observe(**self.signals)
        self.robot.clear_stop()
        self.robot.act(self.outputs)
        self.assertIsNone(self.robot.stop_reason)
        self.assertRaisesRegex(ValueError, "shape", self.robot.observe, **{**self.signals, "command": [0]})
        self.robot.reset()
        self.assertIn("shape", self.robot.stop_reason)
        self.assertFalse(self.robot.act(self.outputs).kp.any())
        self.robot.stop("button")
        self.assertEqual("button", self.robot.stop_reason)

    def test_writes_a_trace_with_a_blend_and_stops(self):
        path = os.path.join(os.environ["TRACES"], "unitree_gym_g1.guarded.jsonl")
        recorder = self.package.Recorder(path, self.package.MOTOR_JOINTS, "wxyz", motor_space=True, guards=True)
        for tick in range(6):
            if tick == 3:
                self.robot.clear_stop()
            if tick == 5:
                self.robot.stop("button")
            signals = {**self.signals, "joint_vel": np.full(12, np.nan if tick == 1 else 0)}
            before, inputs = self.robot.stop_reason is not None, self.robot.observe(**signals)
            sent, stop = self.robot.act(self.outputs), self.robot.stop_reason
            self.assertEqual(stop is not None, tick in (1, 2, 5))
            recorder.record(signals, inputs, self.outputs, sent, reset=tick % 3 == 0, stop=stop, stop_before=before)


unittest.main()
