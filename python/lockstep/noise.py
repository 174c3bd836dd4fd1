"""Tells a term's noise, which no controller adds, from what only goes by that name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

# No draw of normal noise in a recording is this many deviations out.
_FARTHEST_DEVIATION = 8


@dataclass
class Noise:
    #: How far it can move a value.
    reach: Tensor = field(default_factory=lambda: torch.zeros(()))
    #: Its distribution and size, if a contract can state it.
    stated: tuple[str, Tensor] | None = None
    #: Set if the network never sees the true value, as with a constant factor. It applies the middle of the range.
    steady: Callable[[Tensor], Tensor] | None = None


def read_noise(cfg: Any) -> Noise:
    if cfg is None:
        return Noise()
    drawn, noise = getattr(cfg, "noise_cfg", cfg), Noise(reach=torch.tensor(torch.inf))
    if hasattr(drawn, "n_min"):
        distribution, low, high = "uniform", _tensor(drawn.n_min), _tensor(drawn.n_max)
    elif hasattr(drawn, "std"):
        mean, deviation = _tensor(drawn.mean), _tensor(drawn.std)
        distribution, low, high = "normal", mean - deviation, mean + deviation
    elif hasattr(drawn, "bias"):
        distribution, low, high = "uniform", _tensor(drawn.bias), _tensor(drawn.bias)
    else:
        return noise
    operation, middle = drawn.operation, (low + high) / 2
    harmless = {"add": 0, "scale": 1}.get(operation)
    if harmless is None or (low > harmless).any() or (high < harmless).any():
        kept = {"add": 1, "scale": middle, "abs": 0}[operation]
        added = middle * (operation != "scale")
        noise.steady = lambda value: value * torch.as_tensor(kept).to(value) + added.to(value)
    elif operation == "add" and drawn is cfg:
        noise.reach = torch.maximum(-low, high) * (_FARTHEST_DEVIATION if distribution == "normal" else 1)
        noise.stated = None if middle.any() else (distribution, high)
    return noise


def _tensor(value: Any) -> Tensor:
    return torch.as_tensor(value, dtype=torch.float32).cpu()
