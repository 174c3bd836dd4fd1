"""The G1 tasks, as they are, with one edit each, and through mjlab's trainer."""

import dataclasses
import json
import shutil

import lockstep
import onnx
import pytest
import torch
from helpers import FLAT, TRACKING, by_name, extend, named, randomise_pose, refusal, resolved, ticks
from lockstep.testing import assert_follows
from mjlab.envs import mdp
from mjlab.envs.mdp import dr
from mjlab.managers import EventTermCfg
from mjlab.tasks import registry


@pytest.fixture(scope="module")
def flat(kept):
    lockstep.capture(lockstep.load_task(FLAT), kept / "flat")
    return kept / "flat" / "contract.cue"


@pytest.fixture(scope="module")
def tracking(kept, clip):
    lockstep.capture(lockstep.load_task(TRACKING, motion=clip), kept / "tracking")
    return kept / "tracking" / "contract.cue"


def terms(cfg):
    return cfg.observations["actor"].terms


def knee_motor(cfg):
    return next(a for a in cfg.scene.entities["robot"].articulation.actuators if ".*_knee_joint" in a.target_names_expr)


def test_gains_go_to_their_joints_and_the_noise_is_kept_apart(flat):
    joints = by_name(resolved(flat)["robot"]["joints"])
    # From the recorded Holosoma model, which was tuned for the same motors.
    for joint, kp, effort in [
        ("left_knee", 99.098428, 139),
        ("waist_roll", 28.501246, 50),
        ("right_wrist_yaw", 16.778327, 5),
    ]:
        assert (joints[joint + "_joint"]["kp"], joints[joint + "_joint"]["effort"]) == pytest.approx((kp, effort))
    recorded = ticks(flat.parent)
    noise = torch.tensor([tick["input_randomness"]["obs"] for tick in recorded]).abs().amax(dim=0)
    assert 1.4 < noise[38:67].max() <= 1.5 + 1e-5 and not noise[67:].any()
    assert 0.01 < max(max(tick["target_randomness"]) for tick in recorded) <= 0.015
    assert [0, 0, 0] in [tick["command"] for tick in recorded], "one robot is told to stand"
    starts = [i for i, tick in enumerate(recorded) if tick["reset"]]
    assert len({start % 64 for start in starts}) >= 4, "the robots are reset at different steps"


EDITS = {
    "scale": (lambda cfg: setattr(terms(cfg)["joint_vel"], "scale", 0.05), "term-scale", "joint_vel: scale 1 to 0.05"),
    "history": (
        lambda cfg: setattr(terms(cfg)["base_ang_vel"], "history_length", 3),
        "term-set",
        "base_ang_vel: frames of history 1 to 3",
    ),
    "order": (
        lambda cfg: terms(cfg).update(actions=terms(cfg).pop("actions")),
        "term-order",
        "command, actions, and were actions, command",
    ),
    "decimation": (lambda cfg: setattr(cfg, "decimation", 2), "rate", "50 to 100"),
    "angle": (
        lambda cfg: cfg.scene.entities["robot"].init_state.joint_pos.update({".*_elbow_joint": 0.7}),
        "default-pose",
        "elbow q0 0.6 to 0.7",
    ),
    "stiffness": (lambda cfg: setattr(knee_motor(cfg), "stiffness", 120.0), "gains", "to 120"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_named_and_nothing_is_stamped(flat, tmp_path, name):
    edit, kind, words = EDITS[name]
    (tmp_path / "policy.onnx").touch()
    env = lockstep.load_task(FLAT, edit=edit)
    mismatch = refusal(lockstep.verify_and_stamp, env, flat, tmp_path / "policy.onnx", tmp_path / "out.onnx", steps=24)
    assert words in named(mismatch, kind) and {finding.kind for finding in mismatch.findings} == {kind}
    assert mismatch.findings[0].file == str(flat) and mismatch.findings[0].line
    assert mismatch.findings[-1].file == "the recording", "explain's own finding comes last"
    assert "your loop" not in str(mismatch) and "fix:" not in str(mismatch)
    assert not (tmp_path / "out.onnx").exists()


def test_it_passes_under_more_randomisation_and_leaves_no_trace(flat, tmp_path):
    def randomise(cfg):
        gains = {"kp_range": (0.7, 1.3), "kd_range": (0.7, 1.3)}
        cfg.events["gains"] = EventTermCfg(func=dr.pd_gains, mode="reset", params=gains)
        terms(cfg)["projected_gravity"].func = mdp.projected_gravity_from_sensor
        terms(cfg)["projected_gravity"].params = {"sensor_name": "robot/imu_upvector"}
        cfg.events["pose"] = EventTermCfg(func=randomise_pose, mode="startup")

    env = lockstep.load_task(FLAT, edit=randomise, seed=7, num_envs=6)
    manager, random = env.unwrapped.observation_manager, torch.get_rng_state()
    before = dict(vars(manager), cfgs=list(manager._group_obs_term_cfgs["actor"]))
    assert assert_follows(env, flat, seed=3, steps=32).largest_input_error < 1e-6
    assert lockstep.capture(env, tmp_path, steps=8).fingerprint == lockstep.verify(env, flat, steps=8).fingerprint
    assert vars(manager).keys() == before.keys() - {"cfgs"}
    assert all(now is was for now, was in zip(manager._group_obs_term_cfgs["actor"], before["cfgs"], strict=True))
    assert torch.equal(random, torch.get_rng_state()) and env.unwrapped.common_step_counter == 0
    with pytest.raises(pytest.fail.Exception, match="does not follow.*\n.*action-scale"):
        assert_follows(env, extend(flat.parent, "action: scale: 0.25"), steps=8)


def trained(task, env, folder):
    settings = dataclasses.asdict(registry.load_rl_cfg(task))
    settings.update(logger="tensorboard", upload_model=False, num_steps_per_env=8)
    runner = registry.load_runner_cls(task)(env, settings, str(folder / "run"), "cpu")
    runner.learn(3)
    return runner


def write_trainers_targets(path, task, policy, motion=None):
    """Plays the policy with no help from lockstep, on a robot without noise."""

    def quiet(cfg):
        cfg.observations["actor"].enable_corruption, cfg.terminations = False, {}
        del cfg.events["encoder_bias"]
        if motion:
            cfg.commands["motion"].sampling_mode = "start"

    env = lockstep.load_task(task, motion=motion, edit=quiet, num_envs=1)
    robot, lines = env.unwrapped.scene["robot"], []
    data, observations = robot.data, env.get_observations()
    for _ in range(25):
        signals = {"joint_pos": data.joint_pos, "joint_vel": data.joint_vel, "root_quat": data.root_link_quat_w}
        signals |= {"root_ang_vel": data.root_link_ang_vel_b, "root_lin_vel": data.root_link_lin_vel_b}
        if motion:
            ref = env.unwrapped.command_manager.get_term("motion")
            signals |= {
                "ref.joint_pos": ref.joint_pos,
                "ref.joint_vel": ref.joint_vel,
                "root_pos": data.root_link_pos_w,
            }
            signals |= {"ref.anchor_quat": ref.anchor_quat_w, "ref.anchor_pos": ref.anchor_pos_w}
        else:
            signals["command"] = env.unwrapped.command_manager.get_command("twist")
        lines.append({name: value[0].tolist() for name, value in signals.items()})
        with torch.no_grad():
            observations = env.step(policy(observations))[0]
        lines[-1]["target"] = data.joint_pos_target[0].tolist()
    path.write_text(json.dumps({"joints": robot.joint_names, "ticks": lines}))


def test_the_trainers_own_export_is_stamped(flat, tmp_path):
    env = lockstep.load_task(FLAT)
    runner = trained(FLAT, env, tmp_path)
    exported, policy = tmp_path / "run" / "run.onnx", runner.get_inference_policy()
    report = lockstep.verify_and_stamp(env, flat, exported, flat.with_name("stamped.onnx"), policy=policy, steps=24)
    print(report)
    assert report.largest_output_error < 1e-5
    write_trainers_targets(flat.with_name("targets.json"), FLAT, policy)

    # An export that has lost its normaliser fits every shape.
    model = onnx.load(exported)
    mean = next(tensor for tensor in model.graph.initializer if "mean" in tensor.name)
    mean.raw_data = bytes(len(mean.raw_data))
    onnx.save(model, tmp_path / "raw.onnx")
    mismatch = refusal(
        lockstep.verify_and_stamp, env, flat, tmp_path / "raw.onnx", tmp_path / "out.onnx", policy=policy, steps=8
    )
    assert "outputs.actions" in str(mismatch) and not (tmp_path / "out.onnx").exists()

    with pytest.raises(lockstep.CaptureError, match="not a model that lockstep stamped"):
        lockstep.verify_and_stamp(env, flat, exported, tmp_path / "raw.onnx", steps=8)
    lockstep.verify_and_stamp(env, flat, exported, tmp_path / "raw.onnx", steps=8, force=True)

    # TorchScript has its stamp beside it, and has real weights for the Go tests.
    runner.export_policy_to_jit(str(tmp_path))
    lockstep.verify_and_stamp(env, flat, tmp_path / "policy.pt", flat.with_name("stamped.pt"), steps=8)
    shutil.copy(tmp_path / "run" / "model_2.pt", flat.with_name("checkpoint.pt"))


def test_a_trackers_export_is_stamped_with_either_source_of_its_motion(tracking, clip, tmp_path):
    env = lockstep.load_task(TRACKING, motion=clip)
    runner = trained(TRACKING, env, tmp_path)
    policy = runner.get_inference_policy()
    lockstep.verify_and_stamp(
        env, tracking, tmp_path / "run" / "run.onnx", tracking.with_name("stamped.onnx"), policy=policy, steps=16
    )
    write_trainers_targets(tracking.with_name("targets.json"), TRACKING, policy, clip)

    # mjlab's first observation is of the second frame, and it aligns nothing.
    motion = env.unwrapped.command_manager.get_term("motion").motion
    for name in ("joint_pos", "joint_vel", "body_pos_w", "body_quat_w"):
        setattr(motion, name, getattr(motion, name).roll(-1, 0))
    runner.export_policy_to_onnx(str(tmp_path))
    inside = extend(tracking.parent, 'reference: align: "none"', "motion_in_model.cue")
    lockstep.verify_and_stamp(
        env, inside, tmp_path / "policy.onnx", tracking.with_name("inside.onnx"), policy=policy, steps=8
    )
    other_row = extend(
        tracking.parent, 'reference: from_model: anchor_pos: "outputs.body_pos_w[0:3]"', "motion_in_model.cue"
    )
    assert "body_pos_w[21:24]" in named(refusal(lockstep.verify, env, other_row, steps=8), "anchor")
