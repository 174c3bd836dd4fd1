"""A task that both releases of Isaac Lab can build."""

import dataclasses
from types import SimpleNamespace

import isaac_without_simulator as isaac
import torch
from helpers import as_tensor, randomise_pose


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
    waist = math.quat_mul(as_tensor(data.root_quat_w), math.quat_from_angle_axis(as_tensor(data.joint_pos)[:, 2], up))
    reference = env.command_manager.get_term(command_name).anchor_quat_w
    return math.matrix_from_quat(math.quat_mul(math.quat_inv(waist), reference))[..., :2].flatten(1)


def build(release, waist_damping=1.5, edit=lambda robot, policy, events: None, **simulation):
    from isaaclab import actuators, assets, managers
    from isaaclab.envs import mdp
    from isaaclab.utils import modifiers, noise
    from isaaclab_rl.rsl_rl.vecenv_wrapper import RslRlVecEnvWrapper

    robot = assets.ArticulationCfg(
        prim_path="/robot",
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
    events = {
        "pose": managers.EventTermCfg(func=randomise_pose, mode="startup"),
        "gains": managers.EventTermCfg(func=mdp.randomize_actuator_gains, mode="startup", params=gains),
    }
    edit(robot, policy, events)
    env = isaac.environment(
        release.articulation(robot, **simulation),
        {"front": Camera(release), "rear": Camera(release)},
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
        events=events,
    )
    return RslRlVecEnvWrapper(env, clip_actions=2.0)


class Camera:
    """Sees noise, 6 pixels wide and 4 high. Its top left pixel sees nothing."""

    def __init__(self, release):
        self.release, self.cfg = release, Lens()
        self.update(0)

    def update(self, dt):
        depth = 0.1 + 4 * torch.rand(4, 4, 6, 1)
        depth[:, 0, 0] = torch.inf
        pictures = {"rgb": torch.randint(256, (4, 4, 6, 3), dtype=torch.uint8), "distance_to_image_plane": depth}
        self.data = SimpleNamespace(output={kind: self.release.array(pixels) for kind, pixels in pictures.items()})


@dataclasses.dataclass
class Lens:
    focal_length: float = 24


def observe(env, **groups):
    """Replaces the observations with groups of the given terms."""
    from isaaclab import managers

    cfgs = {name: managers.ObservationGroupCfg() for name in groups}
    for name, terms in groups.items():
        vars(cfgs[name]).update(terms)
    env.unwrapped.observation_manager = managers.ObservationManager(cfgs, env.unwrapped)
