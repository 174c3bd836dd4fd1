"""Writes ONNX's own tests of the named operators into a folder, in the form of cases.py.

Integer inputs become constants, as shapes and axes are in a policy. Every output is cast to float32.
"""

import json
import pkgutil
import sys
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.case import node

warnings.simplefilter("ignore")
np.random.seed(0)
folder, operators, cases = Path(sys.argv[1]), {name.lower() for name in sys.argv[2:]}, []
for module in pkgutil.iter_modules(node.__path__):
    if module.name.replace("_", "").removesuffix("op") in operators:
        import_module(f"{node.__name__}.{module.name}")


def tensor(name, value):
    """JSON has no NaN, so each number is given by its bits."""
    return {"Name": name, "Shape": value.shape, "Bits": value.astype(np.float32).ravel().view(np.uint32).tolist()}


for case in node._NodeTestCases:
    graph, (given, expected) = case.model.graph, case.data_sets[0]
    if not all(
        isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "fiub" for value in [*given, *expected]
    ):
        continue
    if graph.node[0].op_type == "Gemm" and given[0].ndim != 2:  # Only later opsets allow that.
        continue
    if graph.node[0].op_type == "LayerNormalization":  # Its further outputs are for training.
        del graph.node[0].output[1:], graph.output[1:]
        expected = expected[:1]
    inputs, outputs = [], []
    for info, value in zip(list(graph.input), map(np.asarray, given), strict=True):
        if value.dtype == np.float32:
            inputs.append(tensor(info.name, value))
        else:
            graph.initializer.append(numpy_helper.from_array(value, info.name))
    for info, value in zip(graph.output, map(np.asarray, expected), strict=True):
        graph.node.append(helper.make_node("Cast", [info.name], [info.name + "/float"], to=TensorProto.FLOAT))
        outputs.append(tensor(info.name + "/float", value))
    # A case is kept only for its operator's last version, which may be outside the opsets that the executor takes.
    case.model.opset_import[0].version = min(max(case.model.opset_import[0].version, 7), 26)
    path = folder / f"{case.name}.onnx"
    onnx.save(case.model, path)
    cases.append({"Path": str(path), "Inputs": inputs, "Outputs": outputs})
(folder / "cases.json").write_text(json.dumps(cases))
