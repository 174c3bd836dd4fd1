"""Gives Playground's Go1 joystick task its observation and its targets from a contract.

lockstep gen examples/playground/go1.cue --lang python -o examples/playground

Wrap the task before Playground's own wrappers, which add the batch: WithContract(registry.load(...)).
"""

from __future__ import annotations

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from go1.jax_controller import Controller, Memory
from mujoco_playground import wrapper


class WithContract(wrapper.Wrapper):  # type: ignore[misc, unused-ignore]
    """Keeps the controller's memory in the state's info, and leaves the rewards and the critic's inputs as they are."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        model = env.mj_model
        # The first is the free joint. Passive joints would belong in this list too.
        joints = [model.joint(index).name for index in range(1, model.njnt)]
        self.controller = Controller.for_simulator(joints, "wxyz")
        self.trunk = model.body("trunk").id
        self.home = jnp.array(model.keyframe("home").qpos[7:])

    def reset(self, rng: jax.Array) -> Any:
        state = self.env.reset(rng)
        state = self.observed(state, state.info["command"], self.controller.start())
        return state.replace(info={**state.info, "first_memory": state.info["memory"]})

    def step(self, state: Any, action: jax.Array) -> Any:
        # The task draws its next command only after it has observed.
        command = state.info["command"]
        # Playground's automatic reset restores the first data and observation, and leaves the info as it was.
        was_reset = state.data.time == 0
        memory = jax.tree.map(partial(jnp.where, was_reset), state.info["first_memory"], state.info["memory"])
        motors, memory = self.controller.act(memory, {"continuous_actions": action})
        # The task's step makes the targets itself, so it is given the action that stands for the contract's.
        state = self.env.step(state, (motors.position - self.home) / self.env._config.action_scale)
        return self.observed(state, command, memory)

    def observed(self, state: Any, command: jax.Array, memory: Memory) -> Any:
        data = state.data
        inputs, memory = self.controller.observe(
            memory,
            command=command,
            joint_pos=data.qpos[7:],
            joint_vel=data.qvel[6:],
            root_ang_vel=self.env.get_gyro(data),
            root_lin_vel=self.env.get_local_linvel(data),
            root_quat=data.xquat[self.trunk],
        )
        return state.replace(
            obs={**state.obs, "state": inputs["obs"]},
            done=jnp.maximum(state.done, memory.faults != 0),
            info={**state.info, "memory": memory},
        )
