"""examples/playground, in the task that it wraps."""

import jax
import lockstep
import numpy as np
from with_contract import WithContract

ENVS, TICKS, WIDTH = 3, 12, 48


def test_the_contracts_observation_is_the_tasks_own():
    quiet = lockstep.load_playground(
        "Go1JoystickFlatTerrain", meshes=False, edit=lambda config: config.noise_config.update(level=0.0)
    )
    env = WithContract(quiet)
    step = jax.jit(jax.vmap(env.step))
    state = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.key(0), ENVS))
    first_data = state.data
    # One robot gets a new command on the way.
    state.info["steps_until_next_cmd"] = state.info["steps_until_next_cmd"].at[0].set(4)
    commands = []
    for action in np.random.default_rng(0).uniform(-1, 1, (TICKS, ENVS, 12)).astype(np.float32):
        # The task starts the critic's input with its own observation, and the wrapper leaves that alone.
        own = state.obs["privileged_state"][:, :WIDTH]
        np.testing.assert_allclose(state.obs["state"], own, rtol=0, atol=1e-5)
        commands.append(own[0, -3:])
        state = step(state, action)
        np.testing.assert_allclose(state.data.ctrl, env.home + 0.5 * action, rtol=0, atol=1e-6)
    assert np.abs(own[:, 33:45]).max() > 0.5
    assert np.ptp(commands, axis=0).any()

    state = step(state, np.full_like(action, np.nan))
    assert state.done.all()
    # This is what the automatic reset does.
    state = step(state.replace(data=first_data), action)
    assert not state.done.any()
    assert not state.obs["state"][:, 33:45].any()
