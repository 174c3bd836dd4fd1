"""MuJoCo Playground's own tasks, with no edit but their meshes stripped."""

import jax
import lockstep
import numpy as np
import pytest
from helpers import by_name, named, refusal, resolved
from mujoco_playground import wrapper

GO1 = "Go1JoystickFlatTerrain"


def load(task, **settings):
    return lockstep.load_playground(task, meshes=False, edit=lambda config: config.update(settings))


@pytest.fixture(scope="module")
def go1(kept):
    env = load(GO1)
    report = lockstep.capture(env, kept / "go1")
    assert set(report.signals) == {"command", "joint_pos", "joint_vel", "root_ang_vel", "root_lin_vel", "root_quat"}
    assert env._config.noise_config.level == 1
    return kept / "go1" / "contract.cue"


@pytest.fixture(scope="module")
def cartpole(kept):
    return kept / "CartpoleBalance" / "contract.cue"


def test_g1_has_its_drawn_gait_frequency_as_a_signal(kept):
    report = lockstep.capture(load("G1JoystickFlatTerrain"), kept / "g1")
    assert "1.25 to 1.50 Hz" in report.signals["gait_frequency"]
    assert "[0.04525, 0, -0.08339] in pelvis" in report.signals["root_lin_vel"]
    assert not [name for name in report.signals if name.startswith("obs_")]
    knee = by_name(resolved(kept / "g1" / "contract.cue")["robot"]["joints"])["left_knee_joint"]
    assert (knee["q0"], knee["kp"], knee["kd"], knee["effort"]) == (0.669, 75, 2, 139)


@pytest.mark.parametrize(
    ("setting", "kind", "words"),
    [
        ({"action_scale": 0.3}, "action-scale", "0.5 to 0.3"),
        ({"Kd": 1.0}, "gains", "Kd 0.5 to 1"),
    ],
)
def test_an_edit_to_the_config_fails_the_export(go1, kept, setting, kind, words):
    stamped = kept / "never.onnx"
    mismatch = refusal(lockstep.verify_and_stamp, load(GO1, **setting), go1, kept / "mean.onnx", stamped, steps=16)
    assert words in named(mismatch, kind)
    assert not stamped.exists()


def test_another_rate_fails_the_check(cartpole):
    mismatch = refusal(lockstep.verify, load("CartpoleBalance", ctrl_dt=0.02), cartpole, steps=16)
    assert "100 to 50 Hz" in named(mismatch, "rate")


def test_a_model_is_stamped_through_the_trainers_wrappers_if_it_is_the_policy(cartpole, kept):
    env = wrapper.wrap_for_brax_training(load("CartpoleBalance"))
    files = (cartpole, kept / "mean.onnx", kept / "stamped.onnx")
    mismatch = refusal(lockstep.verify_and_stamp, env, *files, policy=lambda obs: obs[:1], steps=16)
    assert "with the trainer's policy acting" in str(mismatch)
    assert not files[2].exists()
    report = lockstep.verify_and_stamp(env, *files, policy=lambda obs: (np.mean(obs, keepdims=True), {}), seed=1)
    assert report.largest_output_error < 1e-6
    assert files[2].exists()


def test_a_cart_has_a_geared_motor_and_a_passive_pole(cartpole):
    contract = resolved(cartpole)
    assert [(joint["name"], joint["scale"]) for joint in contract["action"]["joints"]] == [("slider", 10)]
    assert [joint["name"] for joint in contract["robot"]["joints"]] == ["slider", "hinge_1"]


class Noisy(wrapper.Wrapper):
    def step(self, state, action):
        return state.replace(obs=state.obs + jax.random.normal(state.info["rng"], state.obs.shape))


def test_what_cannot_be_captured_is_refused(tmp_path):
    with pytest.raises(lockstep.CaptureError, match="random even with the config's noise at zero"):
        lockstep.capture(Noisy(load("CartpoleBalance")), tmp_path)
    env = load("CartpoleBalance")
    env.mj_model.actuator_gear[0, 0] = 20
    with pytest.raises(lockstep.CaptureError, match="actuator_gear differs between mj_model and mjx_model"):
        lockstep.capture(env, tmp_path)
    with pytest.raises(lockstep.CaptureError, match="t1 pulls on a tendon"):
        lockstep.capture(load("PointMass"), tmp_path)
    with pytest.raises(lockstep.CaptureError, match="but has Go1JoystickFlatTerrain"):
        load("Go1JoystickFlat")
    with pytest.raises(lockstep.CaptureError, match="nor one of MuJoCo Playground"):
        lockstep.capture(object(), tmp_path)
