import contextlib

import numpy as np
import torch

import policy
from policy import numpy_controller, torch_controller


def run(network, tensors):
    print(network, end=" ")
    assert "x" in tensors
    place = policy.NETWORKS.index(network) + 1
    return {"y": [0], "next_h": [0]} if network == "encoder" else {"y": [place] * 3}


def refused(what, error, step):
    try:
        step()
    except error:
        print(what, "refused")


def broken(network, tensors):
    raise OSError


controller = numpy_controller.Controller.for_simulator("abc", "wxyz")
generator = np.random.default_rng(1)
always = {"tokens": [[1, 2**40 + 1]], "mask": [True]}
for tick, speed in enumerate([1, 0, 1]):
    # The encoder's signals may be left out on the tick that it rests.
    sometimes = {} if tick == 1 else {"goal": [1], **controller.draw(generator)}
    inputs = controller.observe(command=[speed, 0, 0], **always, **sometimes)
    assert inputs["encoder/tokens"].tolist() == always["tokens"]
    print(f"{controller.act(controller.infer(inputs, run)).position[0]:.1f}")
controller.reset()
refused("undrawn", policy.NotFiniteError, lambda: controller.observe(command=[1, 0, 0], goal=[1], **always))
inputs = controller.observe(command=[1, 0, 0], goal=[1], **always, **controller.draw(generator))
refused("unfed", policy.OutOfTurnError, lambda: controller.act({}))
with contextlib.suppress(OSError):
    controller.infer(inputs, broken)
refused("failed", policy.OutOfTurnError, lambda: controller.act({}))


def run_batch(network, tensors):
    if network == "encoder":
        assert tensors["tokens"].dtype == torch.int64 and tensors["mask"].shape == (2,)
        return {"y": torch.zeros(2, 1), "next_h": torch.zeros(2, 1)}
    return {"y": torch.full((2, 3), policy.NETWORKS.index(network) + 1.0)}


batch = torch_controller.Controller.for_simulator("abc", "wxyz", 2)
inputs = batch.observe(
    command=torch.tensor([[1.0, 0, 0], [0, 0, 0]]),
    goal=torch.ones(2, 1),
    tokens=torch.ones(2, 2, dtype=torch.int64),
    mask=torch.ones(2, dtype=torch.bool),
    **batch.draw(torch.Generator().manual_seed(1)),
)
outputs = batch.infer(inputs, run_batch)
assert batch.needs("walk").tolist() == [True, False]
assert torch.allclose(batch.act(outputs).position[:, 0], torch.tensor([1.6, 1.1]))
