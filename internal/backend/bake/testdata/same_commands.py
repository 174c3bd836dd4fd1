"""Takes triples of a network, its baked model without guards and the one with, and runs them on the same signals."""

import inspect
import json
import sys

import numpy as np
import onnx
import onnxruntime
from policy.numpy_controller import Controller

import policy

TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(bool)": bool, "tensor(uint8)": np.uint8}
FLAGS = ("reset", "clear_stop", "publish")
WANTED = list(policy.OUTPUT_SHAPES)


def weights(path):
    graph = onnx.load(path).graph
    # A network that is not always due lies in a branch.
    branches = [attribute.g for node in graph.node for attribute in node.attribute]
    tensors = [tensor for inner in (graph, *branches) for tensor in inner.initializer]
    return {w.SerializeToString()[-32:] for w in tensors if len(w.raw_data) > 32 or len(w.float_data) > 8}


class Pair:
    """A baked model, and a NumPy controller around the bare network."""

    def __init__(self, network_path, baked_path, controller, timing):
        onnx.checker.check_model(baked_path, full_check=True)
        self.metadata = {entry.key: entry.value for entry in onnx.load(baked_path).metadata_props}
        policy.check_metadata(self.metadata)
        assert weights(network_path) and weights(network_path) <= weights(baked_path)
        self.network, self.baked = onnxruntime.InferenceSession(network_path), onnxruntime.InferenceSession(baked_path)
        self.controller, self.timing, self.random = controller, timing, np.random.default_rng(0)
        self.feed = {i.name: np.zeros(i.shape, TYPES[i.type]) for i in self.baked.get_inputs()}
        self.state = [name for name in self.feed if name.startswith("state/")]
        self.pictures = [name for name in self.feed if name.startswith("pictures/")]
        self.signals = [name for name in self.feed if "/" not in name and name not in FLAGS]
        if hasattr(controller, "prime"):
            controller.prime(self.infer(controller.priming_inputs()))

    def infer(self, inputs):
        return dict(zip(WANTED, self.network.run(WANTED, inputs), strict=True))

    def draw(self, turn):
        """Fills in signals, with quaternions that are turned by about that much from level."""
        for name in self.pictures:
            self.feed[name] = self.random.integers(256, size=self.feed[name].shape, dtype=np.uint8)
        for name in self.signals:
            value = self.random.normal(size=self.feed[name].shape).astype(np.float32) / 4
            if name.endswith("quat"):
                value *= turn
                value[..., policy.ROBOT_QUATERNION_ORDER.index("w")] += 1
                value /= np.linalg.norm(value, axis=-1, keepdims=True)
            self.feed[name] = value

    def run_baked(self):
        names = [output.name for output in self.baked.get_outputs()]
        got = dict(zip(names, self.baked.run(names, self.feed), strict=True))
        self.feed.update({name: got["next_" + name] for name in self.state})
        return got

    def choose_publish(self, publishes):
        if "publish" in self.feed:
            self.feed["publish"][0] = publishes

    def run_parts(self):
        signals = {name.replace(".", "_"): self.feed[name][0] for name in self.signals}
        if self.feed.get("publish", False):
            taken = signals.keys() & inspect.signature(self.controller.publish).parameters
            return self.controller.publish(**{name: signals[name] for name in taken}, **self.timing)
        inputs = self.controller.observe(**signals, **self.timing)
        if self.pictures:
            inputs |= self.controller.look(**{n.removeprefix("pictures/"): self.feed[n][0] for n in self.pictures})
        return self.controller.act(self.infer(inputs))


def assert_sent(got, command):
    for channel, value in command._asdict().items():
        np.testing.assert_allclose(got["command/" + channel][0], value, rtol=1e-5, atol=1e-4, err_msg=channel)


def without_guards(pair):
    # A reset must make up for any state.
    pair.feed.update({name: np.full_like(pair.feed[name], 3) for name in pair.state})
    for tick in range(12):
        pair.draw(turn=10)
        pair.feed["reset"][0] = tick in (0, 7)
        pair.choose_publish(tick in (2, 3, 5, 8))
        if pair.feed["reset"][0]:
            pair.controller.reset()
        got = pair.run_baked()
        assert got["fault"] == 0
        assert_sent(got, pair.run_parts())

    # Between two chunks no signal is read, and so none is checked.
    while not pair.feed.get("state/network_due", True):
        pair.run_baked()
    before = {name: pair.feed[name] for name in pair.state}
    pair.feed.get("joint_vel", pair.feed["joint_pos"])[0, 1] = np.inf
    got = pair.run_baked()
    assert got["fault"] != 0 and np.isnan(got["command/position"]).all()
    assert all(np.array_equal(pair.feed[name], value) for name, value in before.items())

    if "publish" in pair.feed:
        pair.draw(turn=10)
        pair.feed["reset"][0] = pair.feed["publish"][0] = True
        got = pair.run_baked()
        assert "out of turn" in json.loads(pair.metadata["lockstep.faults"])[got["fault"][0]]
        assert np.isnan(got["command/position"]).all()


def stop_reason(pair, got):
    """Words the outputs as generated code does."""
    if not got["fault"][0]:
        return None
    text = json.loads(pair.metadata["lockstep.faults"])[got["fault"][0]]
    if got["fault_joint"][0] >= 0:
        text += ", at " + json.dumps(json.loads(pair.metadata["lockstep.joint_names"])[got["fault_joint"][0]])
    return f"{text} (value {got['fault_value'][0]:g})"


def with_guards(pair):
    false_readings = {0: np.nan, 20: 57, 30: -np.inf}
    resets, clears, by_caller = (0, 9, 22), (2, 5, 25, 33, 39), 36
    stopped = []
    for tick in range(42):
        pair.draw(turn=0.1)
        # Tick 25 may be outside the start envelope. The others are near the default pose.
        if tick != 25:
            pair.feed["joint_pos"] = pair.feed["joint_pos"] / 4 + np.float32(policy.MOTOR_DEFAULT_POSE)
            if "ref.joint_pos" in pair.feed:
                pair.feed["ref.joint_pos"] = pair.feed["ref.joint_pos"] / 4 + np.float32(policy.MOTOR_DEFAULT_POSE)
        if tick in false_readings:
            pair.feed["joint_pos"][0, 1] = false_readings[tick]
        if tick == 41:
            # A network without a bounded activation then asks for targets of any size.
            pair.feed.get("joint_vel", pair.feed["joint_pos"])[0] = 1e6
        pair.feed["reset"][0], pair.feed["clear_stop"][0] = tick in resets, tick in clears
        # Some of these come before an episode's first tick, and one has a false reading.
        pair.choose_publish(tick in (2, 4, 7, 8, 9, 12, 13, 21, 27, 30, 37))
        if tick in resets:
            pair.controller.reset()
        if tick in clears:
            pair.controller.clear_stop()
        if tick == by_caller:
            pair.feed["state/fault"] = np.ones(1, np.int64)
            if pair.controller.stop_reason:
                pair.feed["state/fault_joint"], pair.feed["state/fault_value"] = np.int64([-1]), np.float32([0])
            pair.controller.observe(**{n.replace(".", "_"): pair.feed[n][0] for n in pair.signals}, **pair.timing)
            pair.controller.stop("the caller stopped the robot (value 0)")
        got = pair.run_baked()
        try:
            assert_sent(got, pair.run_parts())
            assert got["has_command"][0]
        except policy.NoCommandError:
            assert not got["has_command"][0] and np.isnan(got["command/position"]).all()
        # The last digits of a computed value may differ.
        assert str(stop_reason(pair, got))[:-4] == str(pair.controller.stop_reason)[:-4], tick
        stopped.append(bool(got["fault"][0]))
    assert all(stopped[tick] for tick in (0, 1, 20, 21, 22, 24, 30, 32, 36, 38))
    assert not all(stopped[tick] for tick in clears)


for network, bare, guarded in zip(sys.argv[1::3], sys.argv[2::3], sys.argv[3::3], strict=True):
    without_guards(Pair(network, bare, Controller.for_robot_without_guards(), {}))
    with_guards(Pair(network, guarded, Controller.for_robot(), {"state_age": 0, "missed_deadlines": 0}))
print("agree")
