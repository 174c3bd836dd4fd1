"""Runs a stamped model as the manual shows, and compares with the targets that LeRobot sent."""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image
from policy.numpy_controller import Controller

import policy

model, trace = sys.argv[1], Path(sys.argv[2])
header, *ticks = map(json.loads, trace.read_text().splitlines())
policy.check_model(model)
network = onnxruntime.InferenceSession(model)
controller = Controller.for_simulator(header["joints"], "wxyz")
for tick in ticks:
    if tick["reset"]:
        controller.reset()
    noise = {name: tick[name] for name in ("noise", "step_noise") if name in tick}
    inputs = controller.observe(joint_pos=tick["joint_pos"], **noise)
    # Only a controller that keeps a history of images needs them between two runs of the network.
    if getattr(controller, "needs_pictures", controller.needs_network):
        inputs |= controller.look(
            **{name: np.array(Image.open(trace.parent / file)) for name, file in tick["images"].items()}
        )
    if controller.needs_network:
        outputs = {"action": network.run(["action"], inputs)[0]}
    np.testing.assert_allclose(controller.act(outputs).position, tick["target"], rtol=0, atol=1e-4)
