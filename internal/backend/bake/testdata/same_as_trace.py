"""Takes pairs of a baked model and a trace, and runs the model on the trace's signals."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(bool)": bool, "tensor(uint8)": np.uint8}
CHANNELS = {"target": "position", "target_vel": "velocity"}


class Baked:
    def __init__(self, path: str) -> None:
        onnx.checker.check_model(path, full_check=True)
        self.session = onnxruntime.InferenceSession(path)
        self.names = [output.name for output in self.session.get_outputs()]
        self.feed = {i.name: np.zeros(i.shape, TYPES[i.type]) for i in self.session.get_inputs()}

    def run(self, given: dict[str, Any]) -> dict[str, Any]:
        """A signal of floats that the tick lacks is NaN."""
        for name, old in self.feed.items():
            if name in given:
                self.feed[name] = np.array(given[name], old.dtype).reshape(old.shape)
            elif not name.startswith("state/") and old.dtype == np.float32:
                self.feed[name] = np.full_like(old, np.nan)
        got = dict(zip(self.names, self.session.run(self.names, self.feed), strict=True))
        self.feed.update({name[len("next_") :]: got[name] for name in got if name.startswith("next_state/")})
        assert got["fault"] == 0, got["fault"]
        return got


def warm_up(baked: Baked, readings: list[dict[str, Any]]) -> None:
    for index, reading in enumerate(readings):
        got = baked.run({**reading, "reset": index == 0, "warm_up": True})
        assert not any(got[name] for name in got if name.startswith("due/"))
        # With guards the robot holds its pose, and without there is no command.
        held = readings[0]["joint_pos"] if "has_command" in got else np.nan
        np.testing.assert_allclose(got["command/position"][0], held, atol=1e-6)


def compare(got: dict[str, Any], tick: dict[str, Any]) -> None:
    for key, channel in CHANNELS.items():
        if key in tick:
            np.testing.assert_allclose(got["command/" + channel][0], tick[key], rtol=0, atol=1e-4)
    for name in (name for name in got if name.startswith("outputs/")):
        _, network, tensor = name.split("/")
        recorded = tick["outputs"].get(f"{network}/{tensor}")
        if tick.get("network", network) == network or got.get("due/" + network, True):
            recorded = tick["outputs"].get(tensor, recorded)
        assert bool(got.get("due/" + network, True)) == (recorded is not None), name
        # A network that had run would not give zeros.
        np.testing.assert_allclose(got[name][0], recorded or 0, rtol=0, atol=1e-4, err_msg=name)


def depth_of(trace: Path, tick: dict[str, Any], baked: Baked) -> dict[str, Any]:
    if "depth_frame" not in tick:
        return {}
    metres = np.load(trace.with_name("depth.npz"))["raw_mm"][tick["depth_frame"]] / 1000
    return {name: metres for name in baked.feed if name.startswith("pictures/")}


for model, trace in zip(sys.argv[1::2], map(Path, sys.argv[2::2]), strict=True):
    graph = Baked(model)
    for line in map(json.loads, trace.read_text().splitlines()[1:]):
        before = line.get("before_reset", [])
        # The guards read signals that no history has.
        warm_up(graph, [{**line, **reading} for reading in before])
        flags = {"reset": line.get("reset", False) and not before, "warm_up": False}
        compare(graph.run({**line, **flags, **depth_of(trace, line, graph)}), line)
print("agree")
