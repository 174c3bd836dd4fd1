"""Times generated NumPy's look beside the library's own pipeline, on one thread, and checks that they agree."""

import sys
import timeit
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
import torch
from PIL import Image
from policy.numpy_controller import Controller

Array = npt.NDArray[Any]


def scaled(picture: Array) -> Array:
    return np.ascontiguousarray(picture.transpose(2, 0, 1), np.float32) / 255 * 2 - 1


def with_pillow(picture: Array) -> Array:
    black = Image.new("RGB", (224, 224))
    black.paste(Image.fromarray(picture).resize((224, 168), Image.Resampling.BILINEAR), (0, 28))
    return scaled(np.asarray(black))


def with_opencv(picture: Array) -> Array:
    return scaled(cv2.resize(picture, (299, 224), interpolation=cv2.INTER_AREA)[:, 37:261])


def with_torch(picture: Array) -> Array:
    planes = torch.from_numpy(picture).permute(2, 0, 1)[None].float() / 255
    return (torch.nn.functional.interpolate(planes, (224, 224), mode="bilinear") * 2 - 1).contiguous().numpy()


def quickest(call: Callable[[], object]) -> str:
    return f"{1e3 * min(timeit.repeat(call, number=1, repeat=100)):.2f} ms"


def main() -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    pipeline = {"pillow": with_pillow, "opencv": with_opencv, "torch": with_torch}[sys.argv[1]]
    picture = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)
    controller = Controller.for_robot_without_guards()
    np.testing.assert_allclose(controller.look(top=picture)["image"].ravel(), pipeline(picture).ravel(), 0, 5e-5)
    print("NumPy:", quickest(lambda: controller.look(top=picture)))
    print("the library:", quickest(lambda: pipeline(picture)))


main()
