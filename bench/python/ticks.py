"""Times a tick of the generated controllers beside hand-written ones. tools/bench runs it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import handwritten
import numpy as np
import torch
from protomotions_g1 import numpy_controller as proto_numpy
from protomotions_g1 import torch_controller as proto_torch
from timing import side_by_side
from unitree_lab_g1 import numpy_controller as lab_numpy
from unitree_lab_g1 import torch_controller as lab_torch

ENVS = 4096
COMMON: dict[str, tuple[int, ...]] = {"joint_pos": (29,), "joint_vel": (29,), "root_ang_vel": (3,), "root_quat": (4,)}
LAB_SIGNALS = {**COMMON, "command": (3,)}
PROTO_SIGNALS = {**COMMON, "ref_anchor_quat": (4, 4), "ref_joint_pos": (4, 29), "ref_joint_vel": (4, 29)}


def ticker(controller: Any, shapes: dict[str, tuple[int, ...]], batched: bool) -> Callable[[], list[Any]]:
    """Returns a function that runs one tick on the next random sample, and gives the inputs and the targets."""
    random, samples = np.random.default_rng(0), []
    for _ in range(4):
        arrays = {name: random.normal(size=(ENVS, *shape)).astype(np.float32) / 2 for name, shape in shapes.items()}
        for name, array in arrays.items():
            if name.endswith("quat"):
                array /= np.linalg.norm(array, axis=-1, keepdims=True)
        actions, mask = random.normal(size=(ENVS, 29)).astype(np.float32), torch.from_numpy(random.random(ENVS) < 0.01)
        signals = {name: torch.from_numpy(array) if batched else array[0] for name, array in arrays.items()}
        samples.append((signals, {"actions": torch.from_numpy(actions) if batched else actions[:1]}, mask))
    count = 0

    def tick() -> list[Any]:
        nonlocal count
        count += 1
        signals, outputs, mask = samples[count % 4]
        if batched:
            controller.reset(mask)
        return [*controller.observe(**signals).values(), controller.act(outputs)[0]]

    return tick


def main(seconds: float) -> None:
    for title, shapes, generated, baseline in (
        ("NumPy unitree_lab_g1", LAB_SIGNALS, lab_numpy.Controller.for_robot_without_guards(), handwritten.NumPyLab()),
        (
            "NumPy protomotions_g1",
            PROTO_SIGNALS,
            proto_numpy.Controller.for_robot_without_guards(),
            handwritten.NumPyProto(),
        ),
        (
            "PyTorch unitree_lab_g1",
            LAB_SIGNALS,
            lab_torch.Controller.for_robot_without_guards(ENVS),
            handwritten.TorchLab(ENVS),
        ),
        (
            "PyTorch protomotions_g1",
            PROTO_SIGNALS,
            proto_torch.Controller.for_robot_without_guards(ENVS),
            handwritten.TorchProto(ENVS),
        ),
    ):
        batched = title.startswith("PyTorch")
        ticks = [ticker(controller, shapes, batched) for controller in (generated, baseline)]
        for _ in range(8):
            for got, want in zip(*(tick() for tick in ticks), strict=True):
                np.testing.assert_allclose(got, want, rtol=0, atol=1e-5)
        ours, theirs = side_by_side(ticks, 4 if batched else 100, seconds)
        print(f"{title}: generated {ours:.1f} us, hand-written {theirs:.1f} us, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main(float(sys.argv[1]))
