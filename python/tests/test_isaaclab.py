"""The adapter against Isaac Lab's own Python. No simulator runs."""

from types import SimpleNamespace

import isaac_without_simulator as isaac
import lockstep
import pytest
import torch
from helpers import by_name, named, randomise_pose, refusal, resolved


def height_scan(env):
    return torch.tensor([0.3, torch.inf, -0.2]).expand(env.num_envs, 3)


class MotionCommand:
    """Has what the adapter reads of BeyondMimic's."""

    cfg = SimpleNamespace(anchor_body_name="waist_link", body_names=["base", "waist_link"])

    def __init__(self, robot):
        self.robot, self.anchor_pos_w = robot, torch.randn(4, 3)
        self.joint_pos, self.joint_vel = torch.randn(2, 4, 5)
        self.anchor_quat_w = torch.nn.functional.normalize(torch.randn(4, 4))

    def reset(self, env_ids):
        return {}

    def compute(self, dt):
        pass


def motion_anchor_ori_b(env, command_name):
    from isaaclab.utils import math

    data, up = env.scene["robot"].data, torch.tensor([[0.0, 0, 1]]).expand(4, 3)
    waist = math.quat_mul(data.root_quat_w, math.quat_from_angle_axis(data.joint_pos[:, 2], up))
    reference = env.command_manager.get_term(command_name).anchor_quat_w
    return math.matrix_from_quat(math.quat_mul(math.quat_inv(waist), reference))[..., :2].flatten(1)


def build(waist_damping=1.5):
    isaac.install()
    from isaaclab import actuators, assets, managers
    from isaaclab.envs import mdp
    from isaaclab.utils import modifiers, noise
    from isaaclab_rl.rsl_rl.vecenv_wrapper import RslRlVecEnvWrapper

    robot = assets.ArticulationCfg(
        init_state=assets.ArticulationCfg.InitialStateCfg(joint_pos={".*_hip": -0.2}),
        actuators={
            "wheels": actuators.ImplicitActuatorCfg(joint_names_expr=[".*_wheel"], stiffness=0.0, damping=None),
            "waist": actuators.ImplicitActuatorCfg(joint_names_expr=["waist"], stiffness=None, damping=waist_damping),
            "hips": actuators.IdealPDActuatorCfg(
                joint_names_expr=[".*_hip"], stiffness={"left.*": 80, "right.*": 90}, damping=2.0, effort_limit=40
            ),
        },
    )
    term, legs = managers.ObservationTermCfg, ["right_hip", "left_hip"]
    policy = managers.ObservationGroupCfg(enable_corruption=True, history_length=3)
    policy.lin_vel = term(func=mdp.base_lin_vel, noise=noise.UniformNoiseCfg(n_min=-0.1, n_max=0.1))
    policy.ang_vel = term(func=mdp.base_ang_vel, scale=0.2, clip=(-1, 1), noise=noise.GaussianNoiseCfg(std=0.1))
    policy.gravity = term(func=mdp.projected_gravity)
    policy.twist = term(func=mdp.generated_commands, params={"command_name": "twist"})
    policy.pos = term(
        func=mdp.joint_pos_rel, params={"asset_cfg": managers.SceneEntityCfg("robot", legs, preserve_order=True)}
    )
    policy.vel = term(func=mdp.joint_vel_rel, scale=0.05)
    policy.smooth = term(func=mdp.joint_vel, modifiers=[modifiers.DigitalFilterCfg(A=[0.0], B=[0.5, 0.5])])
    policy.scan = term(func=height_scan, clip=(-1, 1))
    policy.last = term(func=mdp.last_action)
    speeds = mdp.UniformVelocityCommandCfg.Ranges((-1, 1), (-1, 1), (-1, 1))
    gains = {
        "asset_cfg": managers.SceneEntityCfg("robot"),
        "stiffness_distribution_params": (0.5, 0.9),
        "operation": "scale",
    }
    env = isaac.environment(
        robot,
        observations={"policy": policy},
        commands={
            "twist": mdp.UniformVelocityCommandCfg(asset_name="robot", resampling_time_range=(0.1, 0.2), ranges=speeds)
        },
        actions={
            "joint_pos": mdp.JointPositionActionCfg(
                asset_name="robot", joint_names=legs, preserve_order=True, scale=0.25, clip={"left_hip": (-0.3, 0.0)}
            ),
            "wheels": mdp.JointVelocityActionCfg(asset_name="robot", joint_names=[".*_wheel"], scale=5.0),
        },
        events={
            "pose": managers.EventTermCfg(func=randomise_pose, mode="startup"),
            "gains": managers.EventTermCfg(func=mdp.randomize_actuator_gains, mode="startup", params=gains),
        },
    )
    return RslRlVecEnvWrapper(env, clip_actions=2.0)


def test_capture_and_verify(tmp_path):
    report = lockstep.capture(build(), tmp_path)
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
    assert any("centre of mass" in note for note in report.notes)
    lockstep.verify(build(), tmp_path / "contract.cue", seed=1)
    assert "1.5 to 3" in named(refusal(lockstep.verify, build(waist_damping=3.0), tmp_path / "contract.cue"), "gains")


def test_a_trackers_anchor_needs_the_robots_bodies(tmp_path):
    env = build()
    from isaaclab import managers

    inner, groups = env.unwrapped, {"policy": managers.ObservationGroupCfg()}
    inner.command_manager._terms["motion"] = MotionCommand(inner.scene["robot"])
    groups["policy"].anchor = managers.ObservationTermCfg(func=motion_anchor_ori_b, params={"command_name": "motion"})
    inner.observation_manager = managers.ObservationManager(groups, inner)
    assert "anchor" in lockstep.capture(env, tmp_path, steps=8).signals

    joint = '<link name="{0}_link"/><joint name="{0}" type="continuous"><parent link="base"/><child link="{0}_link"/>'
    joints = [joint.format(name) + '<axis xyz="0 0 1"/></joint>' for name in isaac.JOINTS]
    urdf = tmp_path / "robot.urdf"
    urdf.write_text(f'<robot name="r"><link name="base"/>{"".join(joints)}</robot>')
    assert lockstep.capture(env, tmp_path, steps=8, robot=urdf).signals.keys() == {
        "joint_pos",
        "root_quat",
        "ref.anchor_quat",
    }
    urdf.write_text(f'<robot name="r"><link name="base"/>{joints[0]}</robot>')
    with pytest.raises(lockstep.CaptureError, match="is another robot"):
        lockstep.capture(env, tmp_path, steps=8, robot=urdf)
