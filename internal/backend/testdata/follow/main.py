"""As main.go. The further arguments give each signal as name=[extent ...]."""

import sys

import numpy as np
from policy.numpy_controller import Clip, Controller

import policy

clip = Clip(sys.argv[1])
shapes = {name: [*map(int, shape[1:-1].split())] for name, shape in (text.split("=") for text in sys.argv[2:])}
sizes = {name: int(np.prod(shape)) for name, shape in shapes.items()}
controller = Controller.for_simulator(policy.JOINTS[::-1], "xyzw").with_guards()
for tick in np.frombuffer(sys.stdin.buffer.read(), np.float32).reshape(-1, 1 + sum(sizes.values())):
    if tick[0]:
        controller.reset()
    signals = dict(zip(sizes, np.split(tick[1:], np.cumsum(list(sizes.values()))[:-1]), strict=True))
    signals = {name: values.reshape(shapes[name]) for name, values in signals.items()}
    signals.update(controller.follow(clip, signals))
    controller.observe(**signals, state_age=0, missed_deadlines=0)
    controller.act({name: np.zeros(shape) for name, shape in policy.OUTPUT_SHAPES.items()})
    assert controller.stop_reason is None, controller.stop_reason
    sys.stdout.buffer.write(np.concatenate([value.ravel() for value in signals.values()]).tobytes())
