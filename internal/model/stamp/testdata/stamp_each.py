"""Stamps each model, which is followed by its trained rate, and prints a line of the reasons for refusing it."""

import os
import sys

import policy

assert "onnx" not in sys.modules and "torch" not in sys.modules
for path, rate in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    before = os.listdir(os.path.dirname(path))
    try:
        policy.stamp_model(path, path + ".stamped", trained_hz=rate or None)
        print()
    except policy.ModelError as error:
        assert os.listdir(os.path.dirname(path)) == before
        print(str(error).replace("\n", "; ") + ";")
