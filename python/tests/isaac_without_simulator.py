"""Runs Isaac Lab's own environment, managers, terms, actuators and articulation, with random numbers for PhysX."""

import contextlib
import importlib.machinery
import os
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest import mock

import tomllib
import torch

ABSENT = ("omni", "carb", "pxr", "isaacsim", "usdrt", "toml", "gymnasium", "h5py", "flatdict", "hid", "cv2")
JOINTS = ["left_hip", "right_hip", "waist", "left_wheel", "right_wheel"]
COUNT = 4
# What the robot's USD file says of every joint.
DRIVE = {"stiffnesses": 11, "dampings": 0.5, "armatures": 0, "max_velocities": 30, "max_forces": 60}


class Anything(mock.MagicMock):
    def __getattr__(self, name):
        return self._mock_name if name == "__name__" else super().__getattr__(name)


class Absent(ModuleType):
    """A module of the simulator. What it holds can be called and derived from."""

    __path__ = ()

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        if (self.__name__, name) == ("toml", "load"):
            return lambda path: tomllib.loads(Path(path).read_text())
        return type(name, (), {"unwrapped": property(lambda self: self)}) if name == "Env" else Anything(name=name)


class Finder:
    def find_spec(self, name, path, target=None):
        return importlib.machinery.ModuleSpec(name, self) if name.partition(".")[0] in ABSENT else None

    def create_module(self, spec):
        return Absent(spec.name)

    def exec_module(self, module):
        pass


@contextlib.contextmanager
def installed(*folders):
    """Makes one release importable, and then forgets it, so that one process can test both."""
    paths = [os.path.join(os.environ["LOCKSTEP_ISAACLAB_SOURCE"], folder) for folder in folders]
    finder = Finder()
    sys.meta_path.append(finder)
    with mock.patch.object(sys, "path", sys.path + paths):
        # Its modules import one another, and work only from this end.
        importlib.import_module("isaaclab.envs")
        yield
    sys.meta_path.remove(finder)
    for name, module in list(sys.modules.items()):
        if name.startswith("isaaclab") or isinstance(module, Absent):
            del sys.modules[name]


def per_joint(value, *more):
    return torch.full((COUNT, len(JOINTS), *more), float(value))


def joint_limits():
    limits = per_joint(2, 2) * torch.tensor([-1, 1])
    limits[:, 3:] *= 1.7e38
    return limits


def random_pose():
    return torch.cat([torch.randn(COUNT, 3), torch.nn.functional.normalize(torch.randn(COUNT, 4))], dim=1)


class Scene(dict):
    def __init__(self, robot, sensors):
        super().__init__(robot=robot, **sensors)
        self.num_envs, self.env_origins, self.sensors = COUNT, torch.zeros(COUNT, 3), sensors
        self.write_data_to_sim = robot.write_data_to_sim

    def update(self, dt):
        for item in self.values():
            item.update(dt)

    def reset(self, env_ids):
        pass


def environment(robot, sensors, **sections):
    from isaaclab.envs import ManagerBasedRLEnv
    from isaaclab.managers import EventManager

    env = object.__new__(ManagerBasedRLEnv)
    sections = {name: SimpleNamespace(**terms) for name, terms in sections.items()}
    unused = {name: {} for name in ("recorders", "rewards", "curriculum", "terminations")}
    timing = {"decimation": 4, "episode_length_s": 20, "sim": SimpleNamespace(dt=0.005, render_interval=4)}
    flags = {"is_finite_horizon": False, "wait_for_textures": False, "compute_final_obs": True}
    env.cfg = SimpleNamespace(**unused, **timing, **sections, **flags)
    env.scene, env.sim = Scene(robot, sensors), mock.MagicMock(device="cpu", is_rendering=False)
    for question in ("has_gui", "has_rtx_sensors", "consume_reset_request"):
        getattr(env.sim, question).return_value = False
    env._is_closed, env._sim_step_counter, env.common_step_counter, env.extras = True, 0, 0, {}
    env._physics_handles_decimation = env.has_rtx_sensors = env.render_enabled = False
    env.video_recorders = []
    env.episode_length_buf = torch.zeros(COUNT, dtype=torch.long)
    env.event_manager = EventManager(env.cfg.events, env)
    env.load_managers()
    return env
