"""Times baked models beside their bare network and LEAPP's exports, in ONNX Runtime on one thread.

tools/bench runs it, on a folder that has baked.onnx, guarded.onnx and any exports under leapp/NAME.
"""

from __future__ import annotations

import copy
import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from timing import side_by_side

TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(bool)": np.bool_}
# Every graph gives these, and its state. The other channels are zeros, which LEAPP's pipelines leave out.
CHANNELS = ("command_position", "command_kp", "command_kd")
STATUS = ("fault", "has_command")
# This many ticks fill the history, and end the blend of a graph with guards.
TICKS = 20


def plain(name: str) -> str:
    """Spells a tensor's name as LEAPP does."""
    return name.replace("/", "_").replace(".", "_")


class Graph:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)
        self.feed: dict[str, Any] = {}
        for tensor in self.session.get_inputs():
            shape = [extent if isinstance(extent, int) else 1 for extent in tensor.shape]
            self.feed[tensor.name] = np.zeros(shape, TYPES[tensor.type])
        self.wanted = [tensor.name for tensor in self.session.get_outputs()]

    def run(self) -> Any:
        return self.session.run(self.wanted, self.feed)

    def changed(self, name: str, value: int) -> Graph:
        """Gives the same graph, with another value for one input."""
        other = copy.copy(self)
        other.feed = self.feed | {name: np.full_like(self.feed[name], value)}
        return other


class Controller(Graph):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # This gives the input that each output of state is fed back to, in a baked model or in LEAPP's.
        self.fed_back = {name: name.removeprefix("next_") for name in self.wanted if name.startswith("next_state/")}
        self.fed_back |= {name: name.removesuffix("out") + "in" for name in self.wanted if name.endswith("_out")}
        self.wanted = [name for name in self.wanted if name in self.fed_back or plain(name) in CHANNELS + STATUS]

    def tick(self, signals: dict[str, Any]) -> dict[str, Any]:
        self.feed |= {name: signals[plain(name)] for name in self.feed if plain(name) in signals}
        results = dict(zip(self.wanted, self.run(), strict=True))
        self.feed |= {state: results[name] for name, state in self.fed_back.items()}
        if results.get("fault", 0):
            raise RuntimeError(f"fault {results['fault']}: a stopped robot is not what is to be timed")
        return {plain(name): value for name, value in results.items()}


def standing(baked: Graph, pose: tuple[float, ...], random: np.random.Generator) -> dict[str, Any]:
    """Draws the signals of a robot that is nearly level, and near a pose."""
    signals = {}
    for name, old in baked.feed.items():
        if name == "reset" or name.startswith("state/"):
            continue
        value = random.normal(size=old.shape) / 50
        if name.endswith("joint_pos"):
            value += pose
        if name.endswith("quat"):
            value[..., 0] += 1
            value /= np.linalg.norm(value, axis=-1, keepdims=True)
        signals[plain(name)] = value.astype(np.float32)
    return signals


def main(seconds: float, name: str, network: Path, folder: Path) -> None:
    baked, guarded = Controller(folder / "baked.onnx"), Controller(folder / "guarded.onnx")
    exports = {path.parent.name: Controller(path) for path in sorted(folder.glob(f"leapp/{name}/*/controller.onnx"))}
    pose, random = importlib.import_module(name).MOTOR_DEFAULT_POSE, np.random.default_rng(0)
    for tick in range(TICKS):
        signals = standing(baked, pose, random) | {"reset": np.array([tick == 0])}
        ours = baked.tick(signals)
        guarded.tick(signals)
        for export in exports.values():
            theirs = export.tick(signals)
            for channel in CHANNELS:
                np.testing.assert_allclose(ours[channel], theirs[channel], rtol=0, atol=1e-5)

    # These take the branches that a usual tick skips.
    starting, stopped = guarded.changed("reset", True), guarded.changed("state/fault", 1)
    graphs = [Graph(network), baked, guarded, starting, stopped, *exports.values()]
    bare, whole, with_guards, first, after_stop, *others = side_by_side([graph.run for graph in graphs], 20, seconds)
    print(f"ONNX {name}: baked {whole:.1f} us, bare network {bare:.1f} us, ratio {whole / bare:.2f}")
    print(f"ONNX {name}: baked with guards {with_guards:.1f} us, ratio {with_guards / bare:.2f}")
    print(f"ONNX {name}: baked with guards {first:.1f} us on a first tick, {after_stop:.1f} us when stopped")
    for form, other in zip(exports, others, strict=True):
        ratios = f"ratio {whole / other:.2f}, of what is added to the network {(whole - bare) / (other - bare):.2f}"
        print(f"ONNX {name}: baked against LEAPP with {form.replace('_', ' ')} {other:.1f} us, {ratios}")


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
