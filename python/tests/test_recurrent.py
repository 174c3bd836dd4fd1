"""Recurrent state, from a live network and from a trainer's config."""

import dataclasses

import lockstep
import pytest
import torch
from helpers import CART, extend, named, refusal, resolved
from mjlab.rl import MjlabOnPolicyRunner
from mjlab.tasks import registry


@pytest.fixture(scope="module")
def env():
    return lockstep.load_task(CART)


def states(folder):
    found = resolved(folder / "contract.cue").get("recurrent", [])
    return [(state["input"], state["output"], [int(size) for size in state["shape"]]) for state in found]


@pytest.mark.parametrize(("cell", "names"), [("gru", "h"), ("lstm", "hc")])
def test_rsl_rls_export_fits_the_capture(env, tmp_path, cell, names):
    settings = dataclasses.asdict(registry.load_rl_cfg(CART))
    settings["actor"].update(class_name="RNNModel", rnn_type=cell, rnn_hidden_dim=8, rnn_num_layers=2)
    runner = MjlabOnPolicyRunner(env, settings)
    runner.export_policy_to_onnx(str(tmp_path))
    files, policy = (tmp_path / "policy.onnx", tmp_path / "out.onnx"), runner.get_inference_policy()
    contract = tmp_path / "contract.cue"

    lockstep.capture(env, tmp_path, steps=8)
    mismatch = refusal(lockstep.verify_and_stamp, env, contract, *files, policy=policy, steps=8)
    assert f"has {16 * len(names)} values" in named(mismatch, "recurrent-state")
    advice = mismatch.findings[0].hint.partition("write ")[2]
    lockstep.verify(env, extend(tmp_path, advice), policy=policy, steps=8)

    lockstep.capture(env, tmp_path, policy=policy, steps=8)
    assert states(tmp_path) == [(f"{name}_in", f"{name}_out", [2, 1, 8]) for name in sorted(names)]
    assert lockstep.verify_and_stamp(env, contract, *files, policy=policy, steps=16).largest_output_error < 1e-5


def test_a_registered_task_has_it_in_its_trainers_config(tmp_path, monkeypatch):
    trainer = registry.load_rl_cfg(CART)
    vars(trainer.actor).update(class_name="RNNModel", rnn_type="gru", rnn_hidden_dim=12)
    monkeypatch.setattr(registry, "load_rl_cfg", lambda task: trainer)
    lockstep.capture(lockstep.load_task(CART), tmp_path, steps=8)
    assert states(tmp_path) == [("h_in", "h_out", [1, 1, 12])]


class ActorCritic(torch.nn.Module):
    """Has its memories where rsl-rl 3, which Isaac Lab 2.3 trains with, has them."""

    def __init__(self, **cells):
        super().__init__()
        for name, cell in cells.items():
            self.add_module(name, torch.nn.ModuleDict({"rnn": cell}))

    def act_inference(self, observations):
        raise AssertionError("a capture does not run the policy")


def test_only_the_actors_memory_is_taken_and_no_other_is_guessed_at(env, tmp_path):
    network = ActorCritic(memory_c=torch.nn.LSTM(5, 4), memory_a=torch.nn.GRU(5, 6))
    lockstep.capture(env, tmp_path, policy=network.act_inference, steps=8)
    assert states(tmp_path) == [("h_in", "h_out", [1, 1, 6])]
    for policy in (ActorCritic(mine=torch.nn.GRU(5, 6)).act_inference, lambda observations: observations):
        assert "recurrent state was not read" in str(lockstep.capture(env, tmp_path, policy=policy, steps=8))
        assert states(tmp_path) == []
