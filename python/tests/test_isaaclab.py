"""The adapters against Isaac Lab's own Python. No simulator runs."""

import subprocess
import sys
import warnings

import isaac_2
import isaac_3
import isaac_without_simulator as isaac
import lockstep
import pytest
import torch
from helpers import by_name, extend, named, refusal, resolved
from isaac_task import MotionCommand, build, motion_anchor_ori_b, observe
from lockstep.quaternions import QuaternionOrder


def motors(folder):
    joints = resolved(folder / "contract.cue")["robot"]["joints"]
    return {joint["name"]: (joint.get("kp"), joint.get("kd"), joint.get("effort")) for joint in joints}


def look(env, func, folder, **params):
    """Captures the environment with one camera's term beside its gravity."""
    from isaaclab.envs import mdp
    from isaaclab.managers import ObservationTermCfg, SceneEntityCfg

    picture = ObservationTermCfg(func=func, params={"sensor_cfg": SceneEntityCfg("front"), **params})
    observe(env, policy={"gravity": ObservationTermCfg(func=mdp.projected_gravity)}, camera={"picture": picture})
    report = lockstep.capture(env, folder, steps=8, groups=["policy", "camera"])
    return resolved(folder / "contract.cue"), report


def test_only_a_turned_robot_confirms_the_order():
    order, down = QuaternionOrder(torch.tensor([0, 0, 0, 1])), torch.tensor([[0, 0, -9.81]])
    order.check(torch.tensor([[0.0, 0, 0, 1]]), down, down)
    assert order.name == "xyzw" and not order.is_confirmed
    order.check(torch.tensor([[0.6, 0, 0, 0.8]]), down, torch.tensor([[0, -0.96, -0.28]]))
    assert order.is_confirmed


class EitherRelease:
    @pytest.fixture(scope="class")
    def release(self, request):
        with isaac.installed(*request.cls.simulator.FOLDERS):
            yield request.cls.simulator

    def test_capture_and_verify(self, release, tmp_path):
        report = lockstep.capture(build(release), tmp_path, steps=16)
        print(report, (tmp_path / "contract.cue").read_text())
        contract = resolved(tmp_path / "contract.cue")
        joints = by_name(contract["robot"]["joints"])
        gains = {name: (joint["kp"], joint["kd"], joint["effort"]) for name, joint in joints.items()}
        assert (gains["right_hip"], gains["waist"], gains["left_wheel"]) == ((90, 2, 40), (11, 1.5, 60), (0, 0.5, 60))
        assert joints["left_hip"]["q0"] == pytest.approx(-0.2) and joints["left_wheel"]["limits"] == {}
        assert [joint["name"] for joint in contract["action"]["joints"]] == [
            "right_hip",
            "left_hip",
            "left_wheel",
            "right_wheel",
        ]
        assert {"smooth", "scan", "command", "root_lin_vel"} < report.signals.keys() and report.episodes == 6
        assert (
            by_name(contract["inputs"][0]["terms"])["gravity"]["formula"] != "gravity" and "root_quat" in report.signals
        )
        assert not any("could not confirm" in note or "not this one" in note for note in report.notes)
        assert any("centre of mass" in note for note in report.notes)
        lockstep.verify(build(release), tmp_path / "contract.cue", seed=1, steps=8)
        assert "1.5 to 3" in named(
            refusal(lockstep.verify, build(release, waist_damping=3.0), tmp_path / "contract.cue", steps=8), "gains"
        )

    def test_a_trackers_anchor_needs_the_robots_bodies(self, release, tmp_path):
        env = build(release)
        from isaaclab import managers

        inner = env.unwrapped
        inner.command_manager._terms["motion"] = MotionCommand(inner.scene["robot"])
        anchor = managers.ObservationTermCfg(func=motion_anchor_ori_b, params={"command_name": "motion"})
        observe(env, policy={"anchor": anchor})
        assert "anchor" in lockstep.capture(env, tmp_path, steps=8).signals

        joint = (
            '<link name="{0}_link"/><joint name="{0}" type="continuous"><parent link="base"/><child link="{0}_link"/>'
        )
        joints = [joint.format(name) + '<axis xyz="0 0 1"/></joint>' for name in isaac.JOINTS]
        urdf = tmp_path / "robot.urdf"
        urdf.write_text(f'<robot name="r"><link name="base"/>{"".join(joints)}</robot>')
        report = lockstep.capture(env, tmp_path, steps=8, robot=urdf)
        assert report.signals.keys() == {"joint_pos", "root_quat", "ref.anchor_quat"}
        assert ("state the order" in str(report)) == (self.order == "xyzw")
        urdf.write_text(f'<robot name="r"><link name="base"/>{joints[0]}</robot>')
        with pytest.raises(lockstep.CaptureError, match="is another robot"):
            lockstep.capture(env, tmp_path, steps=8, robot=urdf)

    def test_a_library_whose_order_is_not_the_simulators_is_refused(self, release, tmp_path, monkeypatch):
        env = build(release)
        from isaaclab.utils import math

        identity = math.quat_from_euler_xyz(*torch.zeros(3, 1))
        monkeypatch.setattr(math, "quat_from_euler_xyz", lambda *angles: identity.flip(1))
        with pytest.raises(lockstep.CaptureError, match=f"projected gravity by .* They fit as {self.order}"):
            lockstep.capture(env, tmp_path, steps=8)

    def test_an_unknown_release_is_named_and_takes_the_blame(self, release, tmp_path, monkeypatch):
        env, unknown = build(release), "not this one, whose isaaclab.__version__ is 4.1.0"
        monkeypatch.setattr(sys.modules["isaaclab"], "__version__", "4.1.0")
        assert unknown in str(lockstep.capture(env, tmp_path, steps=8))
        assert unknown in str(refusal(lockstep.verify, build(release, 3.0), tmp_path / "contract.cue", steps=8))
        monkeypatch.delattr(env.unwrapped.action_manager.get_term("wheels"), "_joint_names")
        with pytest.raises(lockstep.CaptureError, match=unknown + ". Your environment may well be right.*_joint_names"):
            lockstep.capture(env, tmp_path, steps=8)


class TestIsaacLab2(EitherRelease):
    simulator, order = isaac_2, "wxyz"

    def test_cameras(self, release, tmp_path):
        env = build(release)
        from isaaclab.envs.mdp import image

        assert look(env, image, tmp_path, normalize=False)[0]["images"][0]["range"] == {"min": 0, "max": 255}
        assert look(env, image, tmp_path, data_type="distance_to_image_plane")[0]["cameras"][0]["colors"] == "DEPTH"
        report = look(env, image, tmp_path)[1]
        assert "picture" in report.signals and "its own mean" in str(report)


class TestIsaacLab3(EitherRelease):
    simulator, order = isaac_3, "xyzw"

    def test_nothing_that_is_being_removed_is_read(self, release, tmp_path):
        env = build(release, newton=False)
        with warnings.catch_warnings():
            warnings.filterwarnings("error", category=DeprecationWarning, module="lockstep")
            report = lockstep.capture(env, tmp_path, steps=8)
        assert motors(tmp_path)["right_hip"] == (90, 2, 40) and "supply that as xyzw" in str(report)

    @pytest.mark.parametrize(
        ("newton", "damping", "lag"), [(True, 0, "commands 3 physics steps"), (False, 0.5, "commands 1 to 3 physics")]
    )
    def test_motors_are_those_that_run(self, release, tmp_path, newton, damping, lag):
        def edit(robot, policy, events):
            from isaaclab import actuators, managers
            from isaaclab.envs import mdp

            del robot.actuators["waist"]
            robot.actuators["wheels"].actuator_effort_limit = 5
            robot.actuators["hips"] = actuators.DelayedPDActuatorCfg(
                joint_names_expr=[".*_hip"], stiffness=70, damping=None, min_delay=1, max_delay=3
            )
            robot.actuators["hips"].actuator_effort_limit = {"left.*": 25, "right.*": 100}
            ranges = {"upper_limit_distribution_params": (0.1, 0.2), "operation": "add"}
            params = {"asset_cfg": managers.SceneEntityCfg("robot", ["waist"]), **ranges}
            events["limits"] = managers.EventTermCfg(func=mdp.randomize_joint_parameters, mode="startup", params=params)

        report = lockstep.capture(build(release, edit=edit, newton=newton), tmp_path, steps=8)
        found = motors(tmp_path)
        assert (found["left_hip"], found["right_hip"]) == ((70, damping, 25), (70, damping, 60)) and lag in str(report)
        assert found["waist"] == (11, 0.5, 60), "without an actuator, the USD file's drive holds"
        assert found["left_wheel"][2] == 60, "nothing enforces an implicit actuator's rating"
        assert by_name(resolved(tmp_path / "contract.cue")["robot"]["joints"])["waist"]["limits"]["max"] == 2

    def test_a_motors_curve_is_an_assumption_whoever_runs_it(self, release, tmp_path):
        def edit(robot, policy, events):
            from isaaclab.actuators import DCMotorCfg

            limits = {"saturation_effort": 50, "actuator_effort_limit": 45, "actuator_velocity_limit": 20}
            robot.actuators["hips"] = DCMotorCfg(joint_names_expr=[".*_hip"], stiffness=25, damping=0.5, **limits)

        report = lockstep.capture(build(release, edit=edit), tmp_path, steps=8)
        assert "DCMotor(actuator_velocity_limit=20, saturation_effort=50)" in str(report)
        assert motors(tmp_path)["left_hip"] == (25, 0.5, 45)
        lockstep.verify(build(release, edit=edit, newton=False), tmp_path / "contract.cue", steps=8)

    def test_delays_and_history_by_frame(self, release, tmp_path):
        def edit(robot, policy, events):
            policy.history_order = "time"
            policy.gravity.delay_min_lag = policy.gravity.delay_max_lag = 2
            policy.vel.delay_min_lag, policy.vel.delay_max_lag = 1, 3

        lockstep.capture(build(release, edit=edit), tmp_path, steps=16)
        terms = by_name(resolved(tmp_path / "contract.cue")["inputs"][0]["terms"])
        assert (terms["gravity"]["delay"], terms["vel"]["delay"]) == ("2", "1")
        assert terms["vel"]["history"]["layout"] == "PER_FRAME"
        assert named(refusal(lockstep.verify, build(release), tmp_path / "contract.cue", steps=8), "history-layout")

    def test_cameras(self, release, tmp_path):
        env = build(release)
        from isaaclab.envs.mdp import image_depth, image_rgb

        (image,) = look(env, image_rgb, tmp_path, mean=0.5, channel_first=True, frame_stack=1)[0]["images"]
        assert (image["range"], image["layout"]) == ({"min": -0.5, "max": 0.5}, "CHW")
        env.unwrapped.cfg.compute_final_obs = False
        contract, _ = look(env, image_depth, tmp_path, max_depth=3, invalid_value=2, channel_first=True, frame_stack=2)
        assert contract["cameras"] == [
            {"name": "front", "width": "6", "height": "4", "colors": "DEPTH", "no_reading": 2}
        ]
        assert contract["images"][0]["history"]["frames"] == "2"
        subprocess.run(["lockstep", "replay", "contract.cue", "trace.jsonl"], cwd=tmp_path, check=True)
        env.unwrapped.scene["front"].cfg.focal_length = 12
        mismatch = refusal(lockstep.verify, env, tmp_path / "contract.cue", steps=8, groups=["policy", "camera"])
        assert named(mismatch, "image-geometry") and "focal_length=12" in str(mismatch)
        assert "picture" in look(env, image_depth, tmp_path, tanh_scale=2.0)[1].signals

    def test_two_cameras_are_stacked_and_a_blind_one_is_reported(self, release, tmp_path):
        env = build(release)
        from isaaclab.envs.mdp import image_depth
        from isaaclab.managers import ObservationGroupCfg, ObservationManager, ObservationTermCfg, SceneEntityCfg

        group, inner = ObservationGroupCfg(concatenate_dim=0), env.unwrapped
        for name in ("rear", "front"):
            params = {"sensor_cfg": SceneEntityCfg(name), "channel_first": True}
            setattr(group, name, ObservationTermCfg(func=image_depth, params=params))
        inner.observation_manager = ObservationManager({"policy": group}, inner)
        assert "saw nothing" not in str(lockstep.capture(env, tmp_path, steps=8))
        (image,) = resolved(tmp_path / "contract.cue")["images"]
        assert (image["cameras"], image["shape"]) == (["rear", "front"], ["1", "2", "4", "6"])
        swapped = extend(tmp_path, 'images: obs: stack: ["front", "rear"]')
        assert named(refusal(lockstep.verify, env, swapped, steps=8), "camera-order")

        inner.scene["rear"].update = lambda dt: None
        inner.scene["rear"].data.output["distance_to_image_plane"].torch[0] = torch.inf
        assert "On 8 of 24 ticks a camera saw nothing" in str(lockstep.capture(env, tmp_path, steps=8))
