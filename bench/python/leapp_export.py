"""Exports a contract's pipeline with NVIDIA's LEAPP, as the baseline of its baked model. tools/bench runs it.

Each pipeline is one LEAPP node, so that it becomes one ONNX graph. It has no checks and no reset.
Its signals and commands have the baked model's names, with underscores for dots and slashes. Its state starts as zeros.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial

import leapp
import onnx
import protomotions_g1 as proto
import torch
import unitree_lab_g1 as lab
from leapp import annotate
from torch import Tensor

NODE = "controller"
Network = Callable[[Tensor], Tensor]

# Row i, column j of the matrix that multiplies by a quaternion from the left is this component of it, with this sign.
PRODUCT_PLACES = torch.tensor([[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0]])
PRODUCT_SIGNS = torch.tensor([[1.0, -1, -1, -1], [1, 1, -1, 1], [1, 1, 1, -1], [1, -1, 1, 1]])


def read_weights(path: str) -> dict[str, Tensor]:
    return {w.name: torch.tensor(onnx.numpy_helper.to_array(w)) for w in onnx.load(path).graph.initializer}


def perceptron(x: Tensor, weights: dict[str, Tensor], activation: Network) -> Tensor:
    layers = sorted(name.removesuffix(".weight") for name in weights if name.endswith(".weight"))
    for layer in layers:
        x = torch.nn.functional.linear(x, weights[layer + ".weight"], weights[layer + ".bias"])
        if layer != layers[-1]:
            x = activation(x)
    return x


def unit(q: Tensor) -> Tensor:
    return q / (q * q).sum(-1, keepdim=True).sqrt()


def gravity(q: Tensor) -> Tensor:
    w, x, y, z = q.chunk(4, -1)
    return 2 * torch.cat((w * y - x * z, -(y * z + w * x), x * x + y * y - 0.5), -1)


def product(a: Tensor, b: Tensor) -> Tensor:
    """Multiplies each row of b by the one quaternion a."""
    return b @ (a.reshape(4)[PRODUCT_PLACES.T] * PRODUCT_SIGNS.T)


def give(position: Tensor, kp: Tensor, kd: Tensor) -> None:
    gains = {"command_kp": kp[None], "command_kd": kd[None]}
    annotate.output_tensors(NODE, {"command_position": position}, static_outputs=gains, export_with="onnx")


def history_for_each_term(terms: list[Tensor], has_ticked: Tensor) -> Tensor:
    """Keeps a buffer for each term, as Isaac Lab does."""
    histories = []
    for i, term in enumerate(terms):
        past = annotate.state_tensors(NODE, {f"history_{i}": torch.zeros(4, term.shape[1])})
        frames = torch.cat((torch.where(has_ticked, past, term), term))
        annotate.update_state(NODE, {f"history_{i}": frames[1:]})
        histories.append(frames.reshape(1, -1))
    return torch.cat(histories, 1)


def one_history(terms: list[Tensor], has_ticked: Tensor) -> Tensor:
    """Keeps one buffer of whole frames, and sorts it by term."""
    places = torch.split(torch.arange(480).reshape(5, 96), [term.shape[1] for term in terms], 1)
    frame = torch.cat(terms, 1)
    past = annotate.state_tensors(NODE, {"history": torch.zeros(4, 96)})
    frames = torch.cat((torch.where(has_ticked, past, frame), frame))
    annotate.update_state(NODE, {"history": frames[1:]})
    return frames.reshape(1, 480).index_select(1, torch.cat([term.flatten() for term in places]))


def unitree_lab_g1(weights: dict[str, Tensor], with_history: Callable[[list[Tensor], Tensor], Tensor]) -> None:
    motors = torch.tensor([lab.MOTOR_JOINTS.index(name) for name in lab.JOINTS])
    joints, q0 = motors.argsort(), torch.tensor(lab.Q0)
    widths = {"command": 3, "joint_pos": 29, "joint_vel": 29, "root_ang_vel": 3, "root_quat": 4}
    signals = annotate.input_tensors(NODE, {name: torch.rand(1, width) for name, width in widths.items()})
    command, joint_pos, joint_vel, root_ang_vel, root_quat = signals
    last_action, ticks = annotate.state_tensors(NODE, {"last_action": torch.zeros(1, 29), "ticks": torch.zeros(1)})

    terms = [
        root_ang_vel * 0.2,
        gravity(unit(root_quat)),
        command.clamp(torch.tensor([-0.5, -0.3, -0.2]), torch.tensor([1, 0.3, 0.2])),
        joint_pos.index_select(1, motors) - q0,
        joint_vel.index_select(1, motors) * 0.05,
        last_action,
    ]
    action = perceptron(with_history(terms, ticks > 0), weights, torch.nn.functional.elu)
    annotate.update_state(NODE, {"last_action": action, "ticks": ticks + 1})
    give((action * 0.25 + q0).index_select(1, joints), torch.tensor(lab.KP)[joints], torch.tensor(lab.KD)[joints])


def protomotions_g1(weights: dict[str, Tensor]) -> None:
    shapes = {
        "joint_pos": (1, 29),
        "joint_vel": (1, 29),
        "ref_anchor_quat": (1, 4, 4),
        "ref_joint_pos": (1, 4, 29),
        "ref_joint_vel": (1, 4, 29),
        "root_ang_vel": (1, 3),
        "root_quat": (1, 4),
    }
    signals = annotate.input_tensors(NODE, {name: torch.rand(shape) for name, shape in shapes.items()})
    joint_pos, joint_vel, ref_quat, ref_joint_pos, ref_joint_vel, root_ang_vel, root_quat = signals
    last_target = annotate.state_tensors(NODE, {"last_target": torch.zeros(1, 29)})

    # The waist turns about z, x and y.
    halves = joint_pos[:, 12:15] * 0.5
    turns = torch.cat((halves.cos(), halves.sin(), torch.zeros(1, 1)), 1)
    anchor = unit(root_quat)
    for places in ([0, 6, 6, 3], [1, 4, 6, 6], [2, 6, 5, 6]):
        anchor = product(anchor, turns.index_select(1, torch.tensor(places)))
    relative = product(anchor * torch.tensor([1.0, -1, -1, -1]), unit(ref_quat))
    w, x, y, z = relative.chunk(4, -1)
    x_column = 0.5 - (y * y + z * z), x * y + w * z, x * z - w * y
    z_column = x * z + w * y, y * z - w * x, 0.5 - (x * x + y * y)
    poses = torch.cat((2 * torch.cat(x_column + z_column, -1), ref_joint_vel, ref_joint_pos), -1).reshape(1, 256)

    observation = torch.cat((joint_pos, joint_vel, root_ang_vel, gravity(anchor), poses, last_target), 1)
    normalized = ((observation - weights["onnx::Sub_31"]) / weights["onnx::Div_34"]).clamp(-5, 5)
    target = perceptron(normalized, weights, torch.relu) * torch.tensor(proto.ACTION_SCALE) + torch.tensor(proto.Q0)
    annotate.update_state(NODE, {"last_target": target})
    give(target, torch.tensor(proto.KP), torch.tensor(proto.KD))


PIPELINES: dict[str, dict[str, Callable[[dict[str, Tensor]], None]]] = {
    "unitree_lab_g1": {
        "history_for_each_term": partial(unitree_lab_g1, with_history=history_for_each_term),
        "one_history": partial(unitree_lab_g1, with_history=one_history),
    },
    "protomotions_g1": {"matrix_products": protomotions_g1},
}


def main(name: str, network: str, folder: str) -> None:
    """Writes FOLDER/FORM/controller.onnx for each form of the contract's pipeline."""
    weights = read_weights(network)
    for form, pipeline in PIPELINES[name].items():
        leapp.start(form, save_path=folder)
        pipeline(weights)
        leapp.stop()
        leapp.compile_graph(visualize=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
