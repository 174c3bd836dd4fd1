"""Runs Isaac Lab's own environment, managers, terms, actuators and articulation, with random numbers for PhysX."""

import importlib.machinery
import os
import sys
from types import ModuleType, SimpleNamespace
from unittest import mock

import torch

ABSENT = ("omni", "carb", "pxr", "isaacsim", "usdrt", "toml", "gymnasium", "h5py", "flatdict", "hid", "cv2")
JOINTS = ["left_hip", "right_hip", "waist", "left_wheel", "right_wheel"]


class Anything(mock.MagicMock):
    def __getattr__(self, name):
        return self._mock_name if name == "__name__" else super().__getattr__(name)


class Absent(ModuleType):
    """A module of the simulator. What it holds can be called and derived from."""

    __path__ = ()

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return type(name, (), {"unwrapped": property(lambda self: self)}) if name == "Env" else Anything(name=name)


class Finder:
    def find_spec(self, name, path, target=None):
        return importlib.machinery.ModuleSpec(name, self) if name.partition(".")[0] in ABSENT else None

    def create_module(self, spec):
        return Absent(spec.name)

    def exec_module(self, module):
        pass


def install():
    sys.meta_path.append(Finder())
    parts = ("isaaclab", "isaaclab_rl", "isaaclab_contrib")
    sys.path += [os.path.join(os.environ["LOCKSTEP_ISAACLAB_SOURCE"], part) for part in parts]
    # Its modules import one another, and work only from this end.
    importlib.import_module("isaaclab.envs")


def physx_view(count):
    def per_joint(value, *more):
        return torch.full((count, len(JOINTS), *more), float(value))

    def pose():
        return torch.cat([torch.randn(count, 3), torch.nn.functional.normalize(torch.randn(count, 4))], dim=1)

    view = mock.MagicMock(count=count, max_fixed_tendons=0)
    view.shared_metatype = SimpleNamespace(
        fixed_base=False, dof_names=JOINTS, dof_count=len(JOINTS), link_names=["base"], link_count=1
    )
    limits = per_joint(2, 2) * torch.tensor([-1, 1])
    limits[:, 3:] *= 1.7e38
    view.get_dof_limits.return_value, view.get_dof_friction_properties.return_value = limits, per_joint(0, 3)
    for name, value in {
        "stiffnesses": 11,
        "dampings": 0.5,
        "armatures": 0,
        "max_velocities": 30,
        "max_forces": 60,
    }.items():
        getattr(view, "get_dof_" + name).return_value = per_joint(value)
    view.get_dof_positions = view.get_dof_velocities = lambda: torch.randn(count, len(JOINTS))
    view.get_root_transforms, view.get_root_velocities = pose, lambda: torch.randn(count, 6)
    return view


def articulation(cfg, count):
    from isaaclab.assets.articulation import articulation, articulation_data

    articulation.get_isaac_sim_version, articulation.WrenchComposer = lambda: SimpleNamespace(major=5), mock.MagicMock()
    articulation_data.SimulationManager = mock.MagicMock()
    articulation_data.SimulationManager.get_physics_sim_view().get_gravity.return_value = (0.0, 0.0, -9.81)
    robot = object.__new__(type("Robot", (articulation.Articulation,), {"__del__": lambda self: None}))
    robot.cfg, robot._device, robot._root_physx_view = cfg, "cpu", physx_view(count)
    robot._data = articulation_data.ArticulationData(robot._root_physx_view, "cpu")
    robot._create_buffers()
    robot._process_cfg()
    robot._process_actuators_cfg()
    return robot


class Scene(dict):
    def __init__(self, robot):
        super().__init__(robot=robot)
        self.num_envs, self.env_origins = robot.num_instances, torch.zeros(robot.num_instances, 3)
        self.update, self.write_data_to_sim = robot.update, robot._apply_actuator_model

    def reset(self, env_ids):
        pass


def environment(robot, **sections):
    from isaaclab.envs import ManagerBasedRLEnv
    from isaaclab.managers import EventManager

    env = object.__new__(ManagerBasedRLEnv)
    sections = {name: SimpleNamespace(**terms) for name, terms in sections.items()}
    unused = {name: {} for name in ("recorders", "rewards", "curriculum", "terminations")}
    timing = {"decimation": 4, "episode_length_s": 20, "sim": SimpleNamespace(dt=0.005, render_interval=4)}
    env.cfg = SimpleNamespace(**unused, **timing, **sections, is_finite_horizon=False, wait_for_textures=False)
    env.scene, env.sim = Scene(articulation(robot, 4)), mock.MagicMock(device="cpu")
    env.sim.has_gui.return_value = env.sim.has_rtx_sensors.return_value = False
    env._is_closed, env._sim_step_counter, env.common_step_counter, env.extras = True, 0, 0, {}
    env.episode_length_buf = torch.zeros(4, dtype=torch.long)
    env.event_manager = EventManager(env.cfg.events, env)
    env.load_managers()
    return env
