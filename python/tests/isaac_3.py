"""Isaac Lab 3.0's articulation, on the mock of PhysX's view that its wheel has, and with Newton's real actuators."""

from types import SimpleNamespace
from unittest import mock

import torch
import warp as wp
from isaac_without_simulator import COUNT, DRIVE, JOINTS, joint_limits, per_joint, random_pose

FOLDERS = ["3.0"]


def array(tensor):
    from isaaclab.utils.warp import ProxyArray

    return ProxyArray(wp.from_torch(tensor))


def physx_view():
    """Gives the view, and a function that moves the robots. PhysX gives the same arrays each time, with new values."""
    from isaaclab_physx.test.fixtures.views import MockArticulationViewWarp

    view = MockArticulationViewWarp(COUNT, len(JOINTS), 1, dof_names=JOINTS, link_names=["base"])
    view.set_mock_dof_limits(wp.from_torch(joint_limits()))
    for name, value in DRIVE.items():
        getattr(view, "set_mock_dof_" + name)(wp.from_torch(per_joint(value)))
    pose, velocity, angles, speeds = random_pose(), torch.zeros(COUNT, 6), per_joint(0), per_joint(0)
    view.get_root_transforms = lambda: wp.from_torch(pose, wp.transformf)
    view.get_root_velocities = lambda: wp.from_torch(velocity, wp.spatial_vectorf)
    view.get_dof_positions, view.get_dof_velocities = lambda: wp.from_torch(angles), lambda: wp.from_torch(speeds)

    def move():
        pose[:] = random_pose()
        for values in (velocity, angles, speeds):
            values.normal_()

    return view, move


def stage_with(actuators):
    from isaaclab.sim.schemas.schemas_actuators import author_actuator_prims
    from pxr import Usd, UsdPhysics

    stage = Usd.Stage.CreateInMemory()
    for joint in JOINTS:
        UsdPhysics.RevoluteJoint.Define(stage, f"/robot/{joint}")
    author_actuator_prims(stage, "/robot", actuators)
    return stage


def articulation(cfg, newton=True):
    from isaaclab_physx.assets.articulation import actuator_control, articulation, articulation_data

    # Memory can be pinned only where there is a GPU.
    cpu = wp.get_device("cpu")
    cpu.pinned_allocator = cpu.default_allocator
    articulation.WrenchComposer = lambda *args, **options: mock.Mock(active=False)
    articulation.SimulationManager = articulation_data.SimulationManager = simulation = mock.MagicMock()
    simulation.get_physics_sim_view().get_gravity.return_value = (0.0, 0.0, -9.81)
    simulation.get_physics_dt = lambda: 0.005
    stage = stage_with(cfg.actuators)
    actuator_control.get_current_stage, actuator_control.find_first_matching_prim = lambda: stage, lambda path: None
    view, move = physx_view()

    class Robot(articulation.Articulation):
        def _register_callbacks(self):
            """There is no simulation to call back."""

        def set_debug_vis(self, debug_vis):
            """Nor is there a window."""

        def __del__(self):
            """So there is nothing to release."""

        def update(self, dt):
            move()
            super().update(dt)

    robot = Robot(cfg)
    robot._device, robot._root_view, robot._sim_cfg = "cpu", view, SimpleNamespace(use_newton_actuators=newton)
    robot._data = articulation_data.ArticulationData(view, "cpu")
    robot._create_buffers()
    robot._process_cfg()
    robot._process_actuators_cfg()
    robot.update(0.005)
    return robot
