"""Isaac Lab 2.3's articulation, on a stand-in for PhysX's view."""

from types import SimpleNamespace
from unittest import mock

import torch
from isaac_without_simulator import COUNT, DRIVE, JOINTS, joint_limits, per_joint, random_pose

FOLDERS = [f"2.3/isaaclab/source/{part}" for part in ("isaaclab", "isaaclab_rl", "isaaclab_contrib")]


def array(tensor):
    return tensor


def physx_view():
    view = mock.MagicMock(count=COUNT, max_fixed_tendons=0)
    view.shared_metatype = SimpleNamespace(
        fixed_base=False, dof_names=JOINTS, dof_count=len(JOINTS), link_names=["base"], link_count=1
    )
    view.get_dof_limits.return_value, view.get_dof_friction_properties.return_value = joint_limits(), per_joint(0, 3)
    for name, value in DRIVE.items():
        getattr(view, "get_dof_" + name).return_value = per_joint(value)
    view.get_dof_positions = view.get_dof_velocities = lambda: torch.randn(COUNT, len(JOINTS))
    view.get_root_transforms, view.get_root_velocities = random_pose, lambda: torch.randn(COUNT, 6)
    return view


def articulation(cfg):
    from isaaclab.assets.articulation import articulation, articulation_data

    articulation.get_isaac_sim_version, articulation.WrenchComposer = lambda: SimpleNamespace(major=5), mock.MagicMock()
    articulation_data.SimulationManager = mock.MagicMock()
    articulation_data.SimulationManager.get_physics_sim_view().get_gravity.return_value = (0.0, 0.0, -9.81)
    robot = object.__new__(type("Robot", (articulation.Articulation,), {"__del__": lambda self: None}))
    robot.cfg, robot._device, robot._root_physx_view = cfg, "cpu", physx_view()
    robot._data = articulation_data.ArticulationData(robot._root_physx_view, "cpu")
    robot._create_buffers()
    robot._process_cfg()
    robot._process_actuators_cfg()
    robot.write_data_to_sim = robot._apply_actuator_model
    return robot
