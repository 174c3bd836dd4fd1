"""Runs the Python example with a robot that has a fault, and prints what walk_test.go measures of the Go one."""

import json
import sys

import numpy as np
import sim2sim
from policy.numpy_controller import Controller

import policy

model, scene, xyzw, names = sys.argv[1], sys.argv[2], sys.argv[3] == "true", json.loads(sys.argv[4])
seen = {"Fell": None, "Stopped": None, "PastRange": 0.0}


class Faulty(sim2sim.Robot):
    def signals(self):
        signals = super().signals()
        return {**signals, "root_quat": np.roll(signals["root_quat"], -1 if xyzw else 0)}

    def hold(self, command):
        if controller.stop_reason and seen["Stopped"] is None:
            seen.update(Stopped=self.data.time, Reason=controller.stop_reason)
        low, high = controller.in_caller_order(policy.LOWER_LIMITS), controller.in_caller_order(policy.UPPER_LIMITS)
        seen["PastRange"] = max(
            seen["PastRange"], float(np.maximum(low - command.position, command.position - high).max())
        )
        start = self.data.time
        super().hold(command)
        if self.data.qpos[2] < 0.4 and seen["Fell"] is None:
            seen["Fell"] = start


robot = Faulty(scene)
controller = Controller.for_simulator(names, "wxyz").with_guards()
for _ in sim2sim.walk(robot, controller, model, [0.5, 0, 0], 300):
    pass
print(json.dumps(seen))
