"""Turns a PyTorch module into an ONNX model."""

import onnx
import torch


def to_onnx(module: torch.nn.Module, example: dict[str, torch.Tensor], outputs: list[str]) -> onnx.ModelProto:
    tensors = tuple(example.values())
    program = torch.onnx.export(module.eval(), tensors, input_names=list(example), output_names=outputs, verbose=False)
    assert program is not None
    return program.model_proto
