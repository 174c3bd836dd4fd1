"""Resizes a picture with the real libraries.

It reads a JSON list of cases. For each it writes the picture that it drew, and then the result, both as float32.
"""

import json
import sys
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
import torch
from PIL import Image

PILLOW = {"nearest": "NEAREST", "bilinear": "BILINEAR", "bicubic": "BICUBIC", "area": "BOX", "lanczos": "LANCZOS"}
OPENCV = {
    "nearest": cv2.INTER_NEAREST,
    "bilinear": cv2.INTER_LINEAR,
    "bicubic": cv2.INTER_CUBIC,
    "area": cv2.INTER_AREA,
}
TORCH: dict[str, dict[str, bool]] = {
    "torch": {},
    "torch_antialias": {"antialias": True},
    "torch_align_corners": {"align_corners": True},
}


def resized(picture: npt.NDArray[Any], library: str, name: str, width: int, height: int) -> npt.NDArray[Any]:
    if library == "pillow":
        return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling[PILLOW[name]]))
    if library == "opencv":
        return np.asarray(cv2.resize(picture, (width, height), interpolation=OPENCV[name]))
    planes = torch.from_numpy(np.atleast_3d(picture)).float().permute(2, 0, 1)[None].contiguous()
    result = torch.nn.functional.interpolate(planes, (height, width), mode=name, **TORCH[library])
    return result[0].permute(1, 2, 0).numpy()


def main() -> None:
    generator = np.random.default_rng(0)
    for case in json.load(sys.stdin):
        (width, height), colors = case["From"], case["Colors"]
        # Noise is the hardest picture, as each pixel is an edge.
        picture: npt.NDArray[Any] = generator.integers(256, size=(height, width, 3), dtype=np.uint8)
        if colors == "grey":
            picture = picture[..., 0].copy()
        elif colors == "depth":
            picture = generator.random((height, width), np.float32)
        for array in picture, resized(picture, case["Library"], case["Filter"], *case["To"]):
            sys.stdout.buffer.write(array.astype("<f4").tobytes())


main()
