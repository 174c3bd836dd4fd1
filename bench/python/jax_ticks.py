"""Times the generated JAX of Playground's Go1 task beside a hand-written tick, under jit and vmap."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import go1
import jax
import jax.numpy as jnp
import numpy as np
from go1.jax_controller import Controller
from timing import side_by_side

ENVIRONMENTS = 4096
Q0 = np.array(go1.Q0, np.float32)
WIDTHS = {"command": 3, "joint_pos": 12, "joint_vel": 12, "root_ang_vel": 3, "root_lin_vel": 3, "root_quat": 4}

Signals = dict[str, jax.Array]
wait_for: Callable[[Any], Any] = jax.block_until_ready


def generated(controller: Controller, memory: Any, signals: Signals, action: jax.Array) -> tuple[Any, Any]:
    inputs, memory = controller.observe(memory, **signals)
    command, memory = controller.act(memory, {"continuous_actions": action})
    return (inputs["obs"], command.position), memory


def handwritten(checks: bool, memory: Any, signals: Signals, action: jax.Array) -> tuple[Any, Any]:
    last, before_last, is_good = memory
    w, x, y, z = signals["root_quat"]
    length = w * w + x * x + y * y + z * z
    gravity = jnp.stack([2 * (w * y - x * z), -2 * (y * z + w * x), x * x + y * y - w * w - z * z]) / length
    velocities = [signals["root_lin_vel"], signals["root_ang_vel"]]
    joints = [signals["joint_pos"] - Q0, signals["joint_vel"]]
    obs = jnp.concatenate([*velocities, gravity, *joints, before_last, signals["command"]])
    target = 0.5 * action + Q0
    if checks:
        is_good &= jnp.abs(length - 1) <= 0.02
        for value in signals.values():
            is_good &= jnp.isfinite(value).all()
        obs = jnp.where(is_good, obs, 0)
        is_good &= jnp.isfinite(action).all()
        target = jnp.where(is_good, target, 0)
    return (obs, target), (action, last, is_good)


class Loop:
    """Feeds a tick its own memory."""

    def __init__(self, tick: Callable[..., tuple[Any, Any]], start: Callable[[], Any], *given: Any) -> None:
        self.tick = jax.jit(jax.vmap(tick))
        self.memory = jax.jit(jax.vmap(start, axis_size=ENVIRONMENTS))()
        self.given = given

    def __call__(self) -> Any:
        results, self.memory = wait_for(self.tick(self.memory, *self.given))
        return results


def main() -> None:
    random = np.random.default_rng(0)
    values = {name: random.normal(size=(ENVIRONMENTS, width)).astype(np.float32) for name, width in WIDTHS.items()}
    values["root_quat"] /= np.linalg.norm(values["root_quat"], axis=1, keepdims=True)
    given = jax.device_put((values, values["joint_vel"] / 2))
    for checks in (True, False):
        controller = Controller.for_simulator(go1.JOINTS, "wxyz", checks)
        ours = Loop(functools.partial(generated, controller), controller.start, *given)
        theirs = Loop(
            functools.partial(handwritten, checks), lambda: (jnp.zeros(12), jnp.zeros(12), jnp.array(True)), *given
        )
        for _ in range(4):
            for own, other in zip(ours(), theirs(), strict=True):
                np.testing.assert_allclose(own, other, atol=1e-5)
        own_time, other_time = side_by_side([ours, theirs], 5, float(sys.argv[1]))
        name = f"JAX, {ENVIRONMENTS} environments, {'with' if checks else 'without'} checks"
        print(f"{name}: generated {own_time:.0f} us, hand-written {other_time:.0f} us, {own_time / other_time:.2f}")


if __name__ == "__main__":
    main()
