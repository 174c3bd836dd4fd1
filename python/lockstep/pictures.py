"""What a term makes of a camera's picture, where a contract can state that as an image."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

# It stands for an infinite distance, which JSON lacks.
_FAR = 1e6


@dataclass
class Picture:
    camera: str
    #: Gives a batch of rows of pixels: bytes of red, green and blue, or one distance in metres.
    read: Callable[[], Tensor]
    colors: str
    layout: str
    #: Each is {"clip": [low, high]} or {"scale": factor, "offset": addend}.
    steps: list[dict[str, Any]] = field(default_factory=list)
    #: The distance that a pixel without a reading becomes, unless that is 0.
    no_reading: float = 0
    #: How many pictures the function itself keeps, the oldest first.
    frames: int = 1

    def pixels(self) -> Tensor:
        return self.read().nan_to_num(posinf=_FAR).flatten(1)

    def facts(self, cfg: Any) -> dict[str, Any] | None:
        """Adds what the term's config does to the function's value. It gives None if no image can do that."""
        if cfg.history_length or cfg.scale is not None and len(cfg.scale.unique()) > 1:
            return None
        steps = list(self.steps)
        if cfg.clip:
            steps.append({"clip": [float(limit) for limit in cfg.clip]})
        if cfg.scale is not None:
            steps.append({"scale": float(cfg.scale.flatten()[0])})
        height, width = self.read().shape[1:3]
        camera = {"camera": self.camera, "width": width, "height": height, "no_reading": self.no_reading}
        return camera | {"colors": self.colors, "layout": self.layout, "steps": steps, "frames": self.frames}
