"""Checks the C++ example's output against the same ticks in NumPy."""

import sys

import numpy as np
import onnxruntime
from policy.numpy_controller import Controller

import policy

network, controller = onnxruntime.InferenceSession(sys.argv[1]), Controller.for_simulator(policy.JOINTS, "wxyz")
still, names = {"joint_vel": [0] * 12, "root_ang_vel": [0] * 3, "command": [0] * 3}, list(policy.OUTPUT_SHAPES)
for printed in np.loadtxt(sys.argv[2].splitlines()).reshape(3, 12):
    inputs = controller.observe(joint_pos=policy.Q0, root_quat=[1, 0, 0, 0], **still)
    command = controller.act(dict(zip(names, network.run(names, inputs), strict=True)))
    np.testing.assert_allclose(printed, command.position, atol=1e-5)
