"""Reads a network's recurrent state, as rsl-rl's and Isaac Lab's ONNX exporters name and shape it."""

from __future__ import annotations

import sys
from typing import Any

# Where rsl-rl keeps the actor's memory: from version 4 on, and before that in an actor-critic and in a student.
_MEMORIES = ("rnn", "memory_a", "memory_s")
_STATES = {"lstm": "hc", "gru": "h"}
NOT_GIVEN = {"unread": "the call was not given it as policy"}


def network_of(policy: Any) -> Any:
    """Before version 4, rsl-rl's inference policy is a method of the network."""
    return getattr(policy, "__self__", policy)


def of_policy(policy: Any) -> dict[str, Any]:
    # A trainer in JAX has no PyTorch to import.
    nn, network = sys.modules.get("torch.nn"), network_of(policy)
    if nn is None or not isinstance(network, nn.Module):
        return {"states": [], "unread": "it is a function, and not rsl-rl's network"}
    for memory in _MEMORIES:
        cell = getattr(getattr(network, memory, None), "rnn", None)
        if isinstance(cell, (nn.LSTM, nn.GRU)):
            return {"states": _states(cell.mode, cell.num_layers, cell.hidden_size), "of_policy": True}
    for name, module in network.named_modules():
        if isinstance(module, (nn.RNNBase, nn.RNNCellBase)):
            return {"states": [], "unread": f"its {type(module).__name__} {name!r} is not where rsl-rl has its own"}
    return {"states": []}


def of_config(actor: Any) -> dict[str, Any]:
    """Takes the actor's part of an mjlab trainer's config."""
    if actor.class_name != "RNNModel":
        return {"states": []}
    if actor.rnn_type is None or actor.rnn_type.lower() not in _STATES:
        return {"states": [], "unread": f"its config has the rnn_type {actor.rnn_type!r}"}
    return {"states": _states(actor.rnn_type, actor.rnn_num_layers, actor.rnn_hidden_dim)}


def _states(cell: str, layers: int, width: int) -> list[dict[str, Any]]:
    return [
        {"input": f"{name}_in", "output": f"{name}_out", "shape": [layers, 1, width]} for name in _STATES[cell.lower()]
    ]
