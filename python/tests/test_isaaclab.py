"""The adapter against Isaac Lab's own Python. No simulator runs."""

import isaac_without_simulator as isaac
import lockstep
import pytest
import torch
from helpers import by_name, named, randomise_pose, refusal, resolved


def height_scan(env):
    return torch.tensor([0.3, torch.inf, -0.2]).expand(env.num_envs, 3)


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
