"""Makes networks of old opsets whose names all clash, and compares a joined model with them in ONNX Runtime."""

import json
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

SHAPE = (2, 3, 4)
LOCAL = """
<domain: "local", opset_import: ["": OPSET]>
Step (a) => (b) { %s }
"""
STATISTICS = "float[3] s = {1, 2, 3}, float[3] b = {0, 1, 0}, float[3] m = {1, 0, 1}, float[3] v = {1, 2, 4}"
BRANCHES = """y = If(yes) <
    then_branch = t () => (float[2, 3, 4] p) { p = Softmax(x) },
    else_branch = e () => (float[2, 3, 4] q) { q = Neg(x) }
>"""
# Each has its opset, its nodes, and any weights and functions.
NETWORKS = {
    "norm": (7, "y = BatchNormalization<spatial = 1>(x, s, b, m, v)", STATISTICS),
    "slice": (9, "y = Slice<starts = [1], ends = [3], axes = [2]>(x)"),
    "slice_first": (9, "y = Slice<starts = [1], ends = [2]>(x)"),
    "top": (9, "y, i = TopK<k = 2>(x)"),
    "clip": (9, "c = Clip<max = 0.5>(x) y = Clip<min = -0.25>(c)"),
    "pad": (10, "y = Pad<pads = [0, 0, 1, 0, 1, 0], value = 2.0>(x)"),
    "drop": (9, "y = Dropout<ratio = 0.5>(x)"),
    "axes": (11, "s = ReduceSum<axes = [1]>(x) q = Squeeze<axes = [1]>(s) y = Unsqueeze<axes = [0]>(q)"),
    "taken": (11, "converted_1 = Neg(x) y = Unsqueeze<axes = [1]>(converted_1)"),
    "parts": (11, "a, y = Split<axis = 2, split = [1, 3]>(x)"),
    "halves": (13, "a, y = Split<axis = 2>(x)"),
    "softmax": (11, "y = Softmax(x)"),
    "softmax_last": (11, "y = Softmax<axis = -1>(x)"),
    "log_softmax": (9, "y = LogSoftmax<axis = 0>(x)"),
    "hardmax": (12, "y = Hardmax(x)"),
    "mean": (13, "a = ReduceMean<axes = [0, 2]>(x) b = ReduceL2(x) c = ReduceMax<axes = [1]>(x) y = Sum(a, b, c)"),
    "branch": (11, BRANCHES, "bool yes = {1}"),
    "function": (13, "y = local.Step(x)", "", "m = ReduceMean<axes = [1]>(a) b = Sub(a, m)"),
    "namesake": (13, "y = local.Step(x)", "", "b = Tanh(a)"),
}


def session(source: Any) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(source, options)


def build(opset: int, nodes: str, weights: str = "", function: str = "") -> onnx.ModelProto:
    stored = f"<{weights}>" if weights else ""
    local = (LOCAL % function).replace("OPSET", str(opset)) if function else ""
    header = f'<ir_version: {8 if function else 4}, opset_import: ["": {opset}, "local": 1]>'
    model = onnx.parser.parse_model(f"{header} g (float[2, 3, 4] x) => (y) {stored} {{ {nodes} }} {local}")
    for index, node in enumerate(model.graph.node):
        node.name = f"node{index}"
    answer = session(model.SerializeToString()).run(None, {"x": np.ones(SHAPE, np.float32)})[0]
    model.graph.output[0].CopyFrom(onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, answer.shape))
    return onnx.shape_inference.infer_shapes(model)


def breaking_changes() -> dict[str, list[int]]:
    """Gives the opsets in which each operator lost an attribute, had a default changed or was retired."""
    versions = defaultdict(list)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        if schema.domain == "":
            versions[schema.name].append(schema)
    changes = defaultdict(list)
    for name, schemas in versions.items():
        for old, new in pairwise(schemas):
            defaults = {key: attribute.default_value for key, attribute in new.attributes.items()}
            if new.deprecated or any(defaults.get(key) != was.default_value for key, was in old.attributes.items()):
                changes[name].append(new.since_version)
    return changes


def make(folder: Path) -> None:
    for name, parts in NETWORKS.items():
        model = build(*parts)
        # Weights of floats go into a file of their own.
        for tensor in model.graph.initializer:
            if tensor.float_data:
                tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
        onnx.save(model, folder / f"{name}.onnx", save_as_external_data=True, location=name, size_threshold=0)
    print(json.dumps(breaking_changes()))


def compare(folder: Path, path: str) -> None:
    onnx.checker.check_model(path, full_check=True)
    joined = session(path)
    x = np.random.default_rng(0).normal(size=SHAPE).astype(np.float32)
    idle = {i.name: np.zeros(i.shape, bool if "bool" in i.type else np.float32) for i in joined.get_inputs()}
    names = [output.name for output in joined.get_outputs()]
    for name in (name for name in NETWORKS if f"{name}/y" in names):
        feed = {**idle, f"{name}/x": x, f"run:{name}": np.array([True])}
        answers = dict(zip(names, joined.run(names, feed), strict=True))
        wanted = session(str(folder / f"{name}.onnx")).run(None, {"x": x})[0]
        np.testing.assert_allclose(answers.pop(f"{name}/y"), wanted, atol=1e-6, err_msg=name)
        assert all(np.isnan(answer).all() for answer in answers.values())


if len(sys.argv) == 2:
    make(Path(sys.argv[1]))
for joined_path in sys.argv[2:]:
    compare(Path(sys.argv[1]), joined_path)
