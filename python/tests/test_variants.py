"""What else a config can say, on a small arm and a cart."""

import functools
import json
import re

import lockstep
import numpy as np
import pytest
import torch
from helpers import CART, TRACKING, by_name, extend, named, refusal, resolved, ticks
from mjlab.actuator import IdealPdActuatorCfg
from mjlab.envs import mdp
from mjlab.envs.mdp import dr
from mjlab.envs.mdp.actions import DifferentialIKActionCfg, actions
from mjlab.managers import EventTermCfg, ObservationGroupCfg, ObservationTermCfg
from mjlab.rl import RslRlVecEnvWrapper
from mjlab.sensor import BuiltinSensorCfg, ObjRef
from mjlab.utils import noise

ARM = "Mjlab-Lift-Cube-Yam"


def captured(task, edit, folder, **options):
    env = lockstep.load_task(task, edit=edit)
    report = lockstep.capture(env, folder, steps=24, **options)
    return env, resolved(folder / "contract.cue"), report


def actor(cfg):
    return cfg.observations["actor"]


def test_scales_clips_history_delay_and_every_sort_of_noise(tmp_path):
    def edit(cfg):
        terms, uniform = actor(cfg).terms, noise.UniformNoiseCfg(n_min=-0.1, n_max=0.1)
        terms["joint_pos"].delay_min_lag = terms["joint_pos"].delay_max_lag = 2
        terms["joint_pos"].history_length, terms["joint_pos"].scale = 3, tuple(range(1, 9))
        terms["joint_vel"].clip, terms["joint_vel"].scale = (-1, 2), 0.5
        terms["joint_vel"].delay_min_lag, terms["joint_vel"].delay_max_lag = 1, 3
        terms["actions"].clip, terms["actions"].noise = (0, np.inf), noise.GaussianNoiseCfg(std=0.2)
        terms["ee_to_cube"].noise = noise.NoiseModelWithAdditiveBiasCfg(noise_cfg=uniform, bias_noise_cfg=uniform)
        terms["time"] = ObservationTermCfg(
            func=mdp.joint_vel_rel, noise=noise.ConstantNoiseCfg(bias=0.0, operation="abs")
        )
        terms["command"] = ObservationTermCfg(func=mdp.generated_commands, params={"command_name": "lift_height"})
        cfg.auto_reset = False

    env, contract, report = captured(ARM, edit, tmp_path)
    terms = by_name(contract["inputs"][0]["terms"])
    assert (terms["joint_pos"]["delay"], terms["joint_pos"]["history"]["frames"], terms["joint_vel"]["delay"]) == (
        "2",
        "3",
        "1",
    )
    assert "1 to 3 ticks" in terms["joint_vel"]["description"] and terms["actions"]["noise"]["distribution"] == "NORMAL"
    assert {"time_term", "command_term", "ee_to_cube", "cube_to_goal"} < report.signals.keys()
    assert not any(any(tick["time_term"]) for tick in ticks(tmp_path)), "the network only ever saw zeros"
    env.unwrapped.observation_manager.get_term_cfg("actor", "cube_to_goal").params["asset_cfg"] = (
        mdp.observations._DEFAULT_ASSET_CFG
    )
    assert "now computes object_to_goal_distance(asset_cfg" in named(
        refusal(lockstep.verify, env, tmp_path / "contract.cue", steps=8), "term-set"
    )


def test_explicit_actuators_give_their_own_gains_under_randomisation(tmp_path):
    def edit(cfg, operation="scale"):
        motors = [(("joint[4-6]", "left_finger"), 7.0, 0.3), (("joint[1-3]",), 30.0, 2.0)]
        cfg.scene.entities["robot"].articulation.actuators = tuple(
            IdealPdActuatorCfg(target_names_expr=names, stiffness=kp, damping=kd, effort_limit=9.0, armature=0.1)
            for names, kp, kd in motors
        )
        ranges = {"kp_range": (0.5, 1.1), "kd_range": (0.5, 1.1), "operation": operation}
        cfg.events["gains"] = EventTermCfg(func=dr.pd_gains, mode="startup", params=ranges)

    joints = by_name(captured(ARM, edit, tmp_path)[1]["robot"]["joints"])
    assert [(joints[name]["kp"], joints[name]["kd"], joints[name]["effort"]) for name in ("joint2", "joint5")] == [
        (30, 2, 9),
        (7, 0.3, 9),
    ]
    assert joints["right_finger"]["mode"] == "TORQUE"
    env, contract, _ = captured(ARM, lambda cfg: edit(cfg, "abs"), tmp_path)
    assert "kp" not in by_name(contract["robot"]["joints"])["joint2"]
    lockstep.verify(
        env,
        extend(tmp_path, "actuators: {kp: {right_finger: 0, otherwise: 0.7}, kd: {right_finger: 0, otherwise: 0.7}}"),
        steps=8,
    )


def position(names, kind=actions.JointPositionActionCfg, **fields):
    return kind(entity_name="robot", actuator_names=(names,), scale=0.1, **fields)


def reaching():
    return DifferentialIKActionCfg(
        entity_name="robot", actuator_names=("joint.*",), frame_type="site", frame_name="grasp_site"
    )


ACTIONS = {
    "relative": lambda: {"all": position(".*", actions.RelativeJointPositionActionCfg)},
    "mixed": lambda: {
        "wrist": position("joint[456]", use_default_offset=False, offset=0.2, clip={"joint5": (0.1, 0.25)}),
        "arm": position("joint[12]", actions.RelativeJointPositionActionCfg, clip={"joint1": (-0.02, 0.03)}),
        "finger": position("left_finger"),
    },
    "partly unknown": lambda: {"arm": reaching(), "finger": position("left_finger")},
    "unknown": lambda: {"arm": reaching()},
}


@pytest.mark.parametrize("name", ACTIONS)
def test_action_terms(tmp_path, name):
    def edit(cfg):
        cfg.actions = ACTIONS[name]()
        last = ObservationTermCfg(func=mdp.last_action, params={"action_name": list(cfg.actions)[-1]})
        actor(cfg).terms["last"] = last

    env = RslRlVecEnvWrapper(lockstep.load_task(ARM, edit=edit).unwrapped, clip_actions=1.0)
    report = lockstep.capture(env, tmp_path, steps=16)
    print((tmp_path / "contract.cue").read_text())
    assert (
        ("other_targets" in report.signals)
        == ("unknown" in name)
        == any("DifferentialIK" in note for note in report.notes)
    )
    lockstep.verify(env, tmp_path / "contract.cue", steps=8, seed=1)
    assert (
        named(refusal(lockstep.verify, env.unwrapped, tmp_path / "contract.cue", steps=8), "clip") or "unknown" in name
    )


def test_a_feed_forward_that_a_subclass_adds_is_not_lost(tmp_path):
    class Leaning(actions.JointPositionAction):
        def apply_actions(self):
            super().apply_actions()
            self._entity.set_joint_effort_target(0.1 * self.raw_action, joint_ids=self.target_ids)

    def edit(cfg):
        cfg.actions["joint_pos"].build = lambda env: Leaning(cfg.actions["joint_pos"], env)

    env = lockstep.load_task(ARM, edit=edit)
    assert "target_torque" in str(refusal(lockstep.capture, env, tmp_path, steps=8))
    lockstep.verify(
        env, extend(tmp_path, 'action: command: torque: "joint.*|left_finger": "0.1 * action.raw"'), steps=8
    )


def motors(cfg):
    return cfg.scene.entities["robot"].articulation.actuators


def in_spec(change):
    def edit(cfg):
        robot = cfg.scene.entities["robot"]
        spec = robot.spec_fn()
        change(spec)
        robot.spec_fn = spec.copy

    return edit


def event(func, **params):
    return lambda cfg: cfg.events.update(more=EventTermCfg(func=func, mode="startup", params=params))


def clock(env, period):
    return torch.sin(env.episode_length_buf[:, None] * env.step_dt / period)


def slower_clock(env, period):
    return torch.sin(env.episode_length_buf[:, None] * env.step_dt / period / 2)


slower_clock.__name__ = "clock"


def with_unknown_terms(cfg):
    site = ObjRef(type="site", name="grasp_site", entity="robot")
    cfg.scene.sensors += (BuiltinSensorCfg(name="spin", sensor_type="gyro", obj=site),)
    actor(cfg).terms["spin"] = ObservationTermCfg(func=mdp.builtin_sensor, params={"sensor_name": "robot/spin"})
    actor(cfg).terms["clock"] = ObservationTermCfg(func=functools.partial(clock, period=0.8))


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    captured(ARM, with_unknown_terms, folder)
    return folder / "contract.cue"


UNSEEN = {
    "axis [": in_spec(lambda spec: setattr(spec.joint("joint1"), "axis", -spec.joint("joint1").axis)),
    "turned by wxyz [0, 1, 0, 0]": in_spec(lambda spec: setattr(spec.site("grasp_site"), "quat", [0, 1, 0, 0])),
    "gravity is compensated": in_spec(lambda spec: setattr(spec.body("link_6"), "gravcomp", 1)),
    "8 physics steps late": lambda cfg: vars(motors(cfg)[0]).update(delay_min_lag=8, delay_max_lag=8),
    "2 to 2.2 times": event(dr.pd_gains, kp_range=(2, 2.2), kd_range=(1, 1)),
    "default-pose": event(dr.encoder_bias, bias_range=(0.3, 0.3)),
    "clock(period=0.4)": lambda cfg: setattr(actor(cfg).terms["clock"], "func", functools.partial(clock, period=0.4)),
    "now computes clock(period=0.8)": lambda cfg: setattr(
        actor(cfg).terms["clock"], "func", functools.partial(slower_clock, period=0.8)
    ),
}


@pytest.mark.parametrize("words", UNSEEN)
def test_an_edit_that_a_recording_alone_would_pass(arm, words):
    env = lockstep.load_task(ARM, edit=lambda cfg: (with_unknown_terms(cfg), UNSEEN[words](cfg)), num_envs=2)
    assert words in str(refusal(lockstep.verify, env, arm, steps=8))


def test_a_filter_in_a_subclass_is_written_as_the_manual_says(tmp_path):
    class Smoothed(actions.JointPositionAction):
        def reset(self, env_ids=None):
            super().reset(env_ids)
            self._processed_actions[env_ids] = self._offset[env_ids]

        def process_actions(self, actions):
            last = self._processed_actions
            super().process_actions(actions)
            self._processed_actions = 0.8 * self._processed_actions + 0.2 * last

    def edit(cfg):
        cfg.actions["joint_pos"].build = lambda env: Smoothed(cfg.actions["joint_pos"], env)

    env = lockstep.load_task(ARM, edit=edit)
    refusal(lockstep.capture, env, tmp_path, steps=8)
    state = 'state: sent: {initial: "q0", update: "0.8 * target + 0.2 * sent", when: "after_read", joints: DRIVEN}'
    driven = [joint["name"] for joint in resolved(tmp_path / "contract.cue")["action"]["joints"]]
    command = 'action: command: position: "joint.*|left_finger": "0.8 * target + 0.2 * sent"'
    lockstep.verify(env, extend(tmp_path, f"{state.replace('DRIVEN', json.dumps(driven))}, {command}"), steps=8)


def test_a_geared_motor_gets_the_torque_that_the_simulator_applies(tmp_path):
    env, contract, _ = captured(CART, None, tmp_path)
    env.step(torch.tensor([[0.3], [-4.0], [0.0], [0.0]]))
    applied = env.unwrapped.sim.data.qfrc_actuator[:2, 0].tolist()
    (joint,) = contract["action"]["joints"]
    assert applied == pytest.approx([0.3 * joint["scale"], joint["target_clip"]["min"]])


def test_frames_that_are_not_flattened(tmp_path):
    def edit(cfg):
        actor(cfg).history_length, actor(cfg).flatten_history_dim = 4, False

    (tensor,) = captured(CART, edit, tmp_path)[1]["inputs"]
    assert (tensor["name"], tensor["shape"], tensor["terms"][0]["history"]["layout"]) == (
        "obs",
        ["1", "4", "5"],
        "PER_FRAME",
    )


def test_the_actors_groups_are_asked_for_and_joined(tmp_path):
    def edit(cfg):
        cfg.observations["more"] = ObservationGroupCfg({"cart_pos": ObservationTermCfg(func=mdp.last_action)})

    env = lockstep.load_task(CART, edit=edit).unwrapped
    with pytest.raises(lockstep.CaptureError, match="which of the observation groups"):
        lockstep.capture(env, tmp_path)
    lockstep.capture(env, tmp_path, groups=["more", "actor"], steps=8)
    assert [term["name"] for term in resolved(tmp_path / "contract.cue")["inputs"][0]["terms"]][:2] == [
        "cart_pos",
        "cart_pos_again",
    ]


def test_a_signal_can_be_rewritten_as_a_formula_and_is_then_checked(tmp_path):
    env, _, _ = captured(CART, None, tmp_path)
    text = (tmp_path / "contract.cue").read_text()
    for formula, passes in [
        ("vec(cos(joint_pos.hinge_1), sin(joint_pos.hinge_1))", True),
        ("vec(sin(joint_pos.hinge_1), cos(joint_pos.hinge_1))", False),
    ]:
        mine = (
            re.sub('formula: +"pole_angle"', f'formula: "{formula}"', text)
            .replace("obs:", "state_in:")
            .replace('"actions"', '"mean"')
        )
        (tmp_path / "contract.cue").write_text(mine)
        if passes:
            assert "pole_angle" not in lockstep.verify(env, tmp_path / "contract.cue").signals
        else:
            assert "pole_angle" in str(refusal(lockstep.verify, env, tmp_path / "contract.cue"))
    (tmp_path / "contract.cue").write_text(mine := mine.replace("'hinge_1'", "'slider'"))
    assert "now computes pole_angle_cos_sin" in str(refusal(lockstep.verify, env, tmp_path / "contract.cue", steps=8))
    with pytest.raises(lockstep.CaptureError, match="not as lockstep capture wrote it"):
        lockstep.capture(env, tmp_path)
    assert (tmp_path / "contract.cue").read_text() == mine


def test_a_formula_may_use_a_signal_of_the_users(tmp_path):
    env, _, _ = captured(CART, None, tmp_path)
    text = re.sub(
        'formula: +"pole_angle"', 'formula: "vec(cos(lean), sin(lean))"', (tmp_path / "contract.cue").read_text()
    )
    (tmp_path / "contract.cue").write_text(
        text.replace("signals: {", 'signals: {lean: {type: "array", shape: [1], source: "measured"}')
    )
    assert "no lean" in str(refusal(lockstep.verify, env, tmp_path / "contract.cue", steps=8))
    lockstep.verify(
        env,
        tmp_path / "contract.cue",
        steps=8,
        signals={"lean": lambda env: env.scene["cartpole"].data.joint_pos[:, 1:]},
    )


def test_a_wrapper_that_changes_the_observation_is_not_taken_for_noise(tmp_path):
    class Doubling(RslRlVecEnvWrapper):
        def step(self, actions):
            observations, *rest = super().step(actions)
            return observations * 2, *rest

        def reset(self):
            observations, extras = super().reset()
            return observations * 2, extras

    def edit(cfg):
        actor(cfg).terms["cart_vel"].noise = noise.UniformNoiseCfg(n_min=-1e-3, n_max=1e-3)

    mismatch = refusal(lockstep.capture, Doubling(lockstep.load_task(CART, edit=edit).unwrapped), tmp_path)
    assert "cart_pos" in str(mismatch) and (tmp_path / "contract.cue").exists()


def test_a_seed_gives_the_same_trace(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        lockstep.capture(lockstep.load_task(CART), tmp_path / name, seed=seed, steps=8)
    assert ticks(tmp_path / "a") == ticks(tmp_path / "b") != ticks(tmp_path / "c")


def test_what_is_refused(tmp_path, clip):
    arrays = dict(np.load(clip))
    clips = {
        "30 frames a second": arrays | {"fps": [30]},
        "joint_names lack left_knee_joint": arrays
        | {"joint_names": np.char.replace(arrays["joint_names"], "left_knee", "knee")},
        r"joint_pos has the shape \(36,\)": {key: value for key, value in arrays.items() if key != "joint_names"},
        "Object arrays cannot be loaded": arrays | {"joint_names": arrays["joint_names"].astype(object)},
    }
    for cause, content in clips.items():
        np.savez(tmp_path / "clip.npz", **content)
        with pytest.raises(lockstep.CaptureError, match=cause):
            lockstep.load_task(TRACKING, motion=tmp_path / "clip.npz")
    for cause, call in {
        "not a whole .npz": lambda: lockstep.load_task(TRACKING, motion=__file__),
        "names none": lambda: lockstep.load_task(TRACKING),
        f"but has {CART}": lambda: lockstep.load_task(CART[:-1]),
        "not a manager-based": lambda: lockstep.capture(object(), tmp_path),
        "no file": lambda: lockstep.verify(object(), tmp_path / "none.cue"),
    }.items():
        with pytest.raises(lockstep.CaptureError, match=cause):
            call()
