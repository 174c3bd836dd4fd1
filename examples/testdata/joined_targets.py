"""Takes a joined model, the targets that C++ printed for it, and its networks' own files. All three must agree."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from policy.model import Session
from policy.numpy_controller import Controller

import policy

model, printed, *files = sys.argv[1:]
own = {Path(path).stem: onnxruntime.InferenceSession(path) for path in files}


def run_own_file(network: str, tensors: Mapping[str, Any]) -> dict[str, Any]:
    names = [output.name for output in own[network].get_outputs()]
    return dict(zip(names, own[network].run(names, tensors), strict=True))


def targets(run: Callable[[str, Mapping[str, Any]], dict[str, Any]]) -> list[Any]:
    controller = Controller.for_simulator(policy.JOINTS, "wxyz")
    still = {"joint_vel": np.zeros(4), "root_ang_vel": np.zeros(3), "command": np.zeros(3), "scan": np.zeros(2)}
    state = {**still, "joint_pos": controller.in_caller_order(policy.Q0), "root_quat": [1, 0, 0, 0]}
    return [controller.act(controller.infer(controller.observe(**state), run)).position.copy() for _ in range(3)]


wanted = targets(run_own_file)
np.testing.assert_allclose(targets(Session(model).run), wanted, atol=1e-6)
np.testing.assert_allclose(np.loadtxt(printed.splitlines()), wanted, atol=1e-5)
try:
    policy.stamp_model(files[0], model + ".again")
    sys.exit("stamp_model took one network's file")
except policy.ModelError as error:
    assert "lockstep stamp CONTRACT encoder=FILE run=FILE walk=FILE" in str(error)
