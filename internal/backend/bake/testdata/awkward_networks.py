"""Writes networks for the starter contract whose names are those of a baked graph, and prints their paths."""

import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper


def tensor(name, *shape):
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def branch(op):
    return helper.make_graph([helper.make_node(op, ["state/x"], [op])], op, [], [tensor(op, 1, 4)])


for opset in (7, 9, 11, 12, 13, 17, 18, 21):
    weights = [
        numpy_helper.from_array(np.random.default_rng(0).normal(size=(21, 4)).astype(np.float32), "joint_pos"),
        numpy_helper.from_array(np.array([1, 2, 2]), "fault"),
        numpy_helper.from_array(np.array([1, 4]), "network/fault"),
        numpy_helper.from_array(np.array(True), "reset"),
    ]
    nodes = [
        helper.make_node("MatMul", ["obs", "joint_pos"], ["command"]),
        helper.make_node("Reshape", ["command", "fault"], ["command/position"]),
        # This changed its meaning in opset 13.
        helper.make_node("Softmax", ["command/position"], ["inputs/obs"], axis=1),
        helper.make_node("Reshape", ["inputs/obs", "network/fault"], ["state/x"]),
        helper.make_node("If", ["reset"], ["actions"], then_branch=branch("Neg"), else_branch=branch("Abs")),
        helper.make_node("Identity", ["actions"], ["joint_vel"]),
    ]
    old = opset < 9
    listed = [helper.make_tensor_value_info(w.name, w.data_type, w.dims) for w in weights if old]
    inputs, outputs = [tensor("obs", "batch", 21), *listed], [tensor("actions", 1, 4), tensor("joint_vel", 1, 4)]
    graph = helper.make_graph(nodes, "awkward", inputs, outputs, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=3 if old else 10)
    onnx.save(model, path := f"{sys.argv[1]}/{opset}.onnx")
    print(path)
