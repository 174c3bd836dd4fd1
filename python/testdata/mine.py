"""Registers a task that is not mjlab's own: the flat walk, with more damping in the knees."""

import mjlab.tasks  # noqa: F401
from mjlab.tasks import registry

FLAT = "Mjlab-Velocity-Flat-Unitree-G1"
cfg = registry.load_env_cfg(FLAT)
for actuator in cfg.scene.entities["robot"].articulation.actuators:
    if ".*_knee_joint" in actuator.target_names_expr:
        actuator.damping = 9.0
registry.register_mjlab_task("Mine", cfg, cfg, registry.load_rl_cfg(FLAT))
