"""Exports networks as users do, each into a folder of its own, with PyTorch's answer to one observation."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
from rsl_rl.models import MLPModel, RNNModel
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict
from torch import nn

OBS = torch.tensor([[0.3, -0.2, 1.5, -0.7]])


def folder(name: str, actions: torch.Tensor) -> Path:
    path = Path(sys.argv[1], name)
    path.mkdir()
    (path / "actions.json").write_text(json.dumps(actions[0].tolist()))
    return path


def plain(name: str, **options: object) -> None:
    network = nn.Sequential(nn.Linear(4, 64), nn.ELU(), nn.Linear(64, 64), nn.ELU(), nn.Linear(64, 2)).eval()
    example = torch.zeros(2 if options else 1, 4)
    torch.onnx.export(network, (example,), folder(name, network(OBS)) / "policy.onnx", **options)


def rsl_rl(name: str, kind: type[MLPModel], **options: object) -> None:
    seen = TensorDict({"policy": 2 * torch.randn(32, 4) + 1}, batch_size=[32])
    actor = kind(seen, {"actor": ["policy"]}, "actor", 2, hidden_dims=[64, 64], obs_normalization=True, **options)
    actor.update_normalization(seen)
    path = folder(name, actor.eval()(TensorDict({"policy": OBS}, batch_size=[1])))
    runner = SimpleNamespace(alg=SimpleNamespace(get_policy=lambda: actor))
    OnPolicyRunner.export_policy_to_onnx(runner, str(path))


torch.manual_seed(0)
plain("defaults")
plain("any_batch", input_names=["obs"], output_names=["actions"], dynamic_shapes=({0: "batch"},))
rsl_rl("rsl_mlp", MLPModel)
# PyTorch reorders the gates of a small layer itself, and leaves those of a large one to the graph.
rsl_rl("rsl_lstm", RNNModel, rnn_type="lstm", rnn_hidden_dim=600, rnn_num_layers=2)
rsl_rl("rsl_gru", RNNModel, rnn_type="gru")
