"""Times a baked model beside its bare network, in ONNX Runtime on one thread. tools/bench runs it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from timing import side_by_side

TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(bool)": np.bool_}


def runner(path: str) -> Callable[[], Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    feed: dict[str, Any] = {}
    for tensor in session.get_inputs():
        shape = [extent if isinstance(extent, int) else 1 for extent in tensor.shape]
        feed[tensor.name] = np.full(shape, 0.5).astype(TYPES[tensor.type])
    for switch in feed.keys() & {"reset", "clear_stop"}:
        feed[switch][:] = False
    # A controller has no need of the copies of the network's tensors.
    wanted = [tensor.name for tensor in session.get_outputs() if not tensor.name.startswith(("inputs/", "outputs/"))]
    return lambda: session.run(wanted, feed)


def main(seconds: float, name: str, baked: str, guarded: str, network: str) -> None:
    whole, with_guards, bare = side_by_side([runner(baked), runner(guarded), runner(network)], 20, seconds)
    print(f"ONNX {name}: baked {whole:.0f} us, bare network {bare:.0f} us, ratio {whole / bare:.2f}")
    print(f"ONNX {name}: baked with guards {with_guards:.0f} us, ratio {with_guards / bare:.2f}")


if __name__ == "__main__":
    main(float(sys.argv[1]), *sys.argv[2:])
