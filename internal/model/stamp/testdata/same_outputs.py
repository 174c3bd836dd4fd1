"""Compares pairs of models, before and after stamping, with ONNX's own tools."""

import hashlib
import json
import sys

import numpy as np
import onnx
import onnxruntime

pairs = list(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
random = np.random.default_rng(0)
for original, stamped in pairs:
    before, after = (onnxruntime.InferenceSession(path) for path in (original, stamped))
    for _ in range(20):
        feed = {i.name: random.normal(size=i.shape).astype(np.float32) for i in before.get_inputs()}
        for old, new in zip(before.run(None, feed), after.run(None, feed), strict=True):
            np.testing.assert_array_equal(old, new)

    metadata = after.get_modelmeta().custom_metadata_map
    assert before.get_modelmeta().custom_metadata_map.items() <= metadata.items()
    assert len(json.loads(metadata["lockstep.joint_names"])) == len(json.loads(metadata["lockstep.kp"]))

    model = onnx.load(stamped)
    onnx.checker.check_model(model)
    hashed = onnx.ModelProto(graph=model.graph, opset_import=model.opset_import, functions=model.functions)
    assert hashlib.sha256(hashed.SerializeToString()).hexdigest() == metadata["lockstep.weights_sha256"]
print(len(pairs), "models agree")
