"""Takes pairs of a network and its baked model, and runs both on the same signals."""

import sys

import numpy as np
import onnx
import onnxruntime
from policy.numpy_controller import Controller

import policy

for network_path, baked_path in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    onnx.checker.check_model(baked_path, full_check=True)
    policy.check_metadata({entry.key: entry.value for entry in onnx.load(baked_path).metadata_props})
    before, after = (
        {
            w.SerializeToString()[-32:]
            for w in onnx.load(path).graph.initializer
            if len(w.raw_data) > 32 or len(w.float_data) > 8
        }
        for path in (network_path, baked_path)
    )
    assert before and before <= after

    network, baked = onnxruntime.InferenceSession(network_path), onnxruntime.InferenceSession(baked_path)
    controller, random, wanted = (
        Controller.for_robot_without_guards(),
        np.random.default_rng(0),
        list(policy.OUTPUT_SHAPES),
    )
    if hasattr(controller, "prime"):
        controller.prime(dict(zip(wanted, network.run(wanted, controller.priming_inputs()), strict=True)))
    types = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(bool)": bool}
    # A reset must make up for any state.
    state = {i.name: np.full(i.shape, 3, types[i.type]) for i in baked.get_inputs() if i.name.startswith("state/")}
    for tick in range(12):
        signals, pictures = {}, {}
        for i in baked.get_inputs():
            if i.name.startswith("pictures/"):
                pictures[i.name] = random.integers(256, size=i.shape, dtype=np.uint8)
            elif i.name not in state and i.name != "reset":
                value = random.normal(size=i.shape).astype(np.float32) / 4
                signals[i.name] = (
                    value / np.linalg.norm(value, axis=-1, keepdims=True) if i.name.endswith("quat") else value
                )
        if reset := tick in (0, 7):
            controller.reset()
        feed = {**signals, **pictures, **state, "reset": np.array([reset])}
        names = [output.name for output in baked.get_outputs()]
        got = dict(zip(names, baked.run(names, feed), strict=True))

        inputs = controller.observe(**{name.replace(".", "_"): value[0] for name, value in signals.items()})
        if pictures:
            inputs |= controller.look(**{name.removeprefix("pictures/"): value[0] for name, value in pictures.items()})
        command = controller.act(dict(zip(wanted, network.run(wanted, inputs), strict=True)))
        assert got["fault"] == 0
        for channel, value in command._asdict().items():
            np.testing.assert_allclose(got["command/" + channel][0], value, rtol=1e-5, atol=1e-4)
        state = {name: got["next_" + name] for name in state}

    feed = {**feed, **state, "reset": np.array([False])}
    feed.get("joint_vel", feed["joint_pos"])[0, 1] = np.inf
    got = dict(zip(names, baked.run(names, feed), strict=True))
    assert got["fault"] != 0 and np.isnan(got["command/position"]).all()
    assert all(np.array_equal(got["next_" + name], value) for name, value in state.items())
print("agree")
