"""Gives the nominal motors, and what training assumes of them that no controller can make so."""

from __future__ import annotations

from typing import Any

from . import wording
from .adapter import Actuator, Adapter, Motor

# The trainers' events that randomise motors: their usual operation, and the quantity of each range.
_EVENTS = {
    "pd_gains": ("scale", {"kp_range": "kp", "kd_range": "kd"}),
    "effort_limits": ("scale", {"effort_limit_range": "effort"}),
    "randomize_actuator_gains": ("abs", {"stiffness_distribution_params": "kp", "damping_distribution_params": "kd"}),
}
# These give the torque of a motor that follows its command, up to a limit.
_PLAIN = {
    "BuiltinPosition",
    "BuiltinVelocity",
    "BuiltinMotor",
    "BuiltinPd",
    "Xml",
    "IdealPd",
    "Implicit",
    "IdealPD",
    "DelayedPD",
}
_LAGS = (("delay_min_lag", "delay_max_lag"), ("min_delay", "max_delay"))
# What a contract states itself, or what is only physics.
_STATED = (
    "target_names_expr",
    "joint_names_expr",
    "stiffness",
    "damping",
    "effort_limit",
    "actuator_effort_limit",
    "armature",
    "frictionloss",
    "friction",
)


def nominal_motors(adapter: Adapter) -> list[Motor]:
    motors = adapter.motors()
    for event in adapter.events():
        _read_event(adapter, event, motors)
    for actuator in adapter.actuators():
        _read_actuator(adapter, actuator)
    return motors


def _read_event(adapter: Adapter, event: Any, motors: list[Motor]) -> None:
    usual, ranges = _EVENTS.get(getattr(event.func, "__name__", type(event.func).__name__), ("", {}))
    operation = event.params.get("operation", usual)
    operation = getattr(operation, "name", operation)
    for key, quantity in ranges.items():
        if event.params.get(key) is None:
            continue
        low, high = event.params[key]
        # Gains that all the environments share have been read from them.
        if low == high and quantity != "effort" and adapter.env.num_envs > 1:
            continue
        if event.params.get("distribution") == "gaussian":
            low, high = low - high, low + high
        span = f"{wording.words(float(low))} to {wording.words(float(high))}"
        if operation == "abs":
            adapter.assumptions.append(f"{quantity} is from {span}, so the config's is not nominal")
            for motor in motors:
                if getattr(motor, quantity):
                    setattr(motor, quantity, None)
        elif not low <= (1 if operation == "scale" else 0) <= high:
            adapter.assumptions.append(
                f"{quantity} is not the stated one, but {span} {'times' if operation == 'scale' else 'above'} that"
            )


def _read_actuator(adapter: Adapter, actuator: Actuator) -> None:
    cfg, (first, *others) = actuator.cfg, actuator.joints
    subject = f"the motor of {first} and {len(others)} more" if others else f"the motor of {first}"
    if actuator.kind.__name__.removesuffix("Actuator") not in _PLAIN:
        model = wording.call(actuator.kind, wording.settings(cfg, without=[*_STATED, *_LAGS[0], *_LAGS[1]]))
        adapter.assumptions.append(f"{subject} behaves as {model}")
    least, most = max(tuple(getattr(cfg, key, 0) for key in keys) for keys in _LAGS)
    span = f"{least} to {most}" if least < most else f"{least}"
    if least > 0:
        adapter.assumptions.append(f"{subject} gets its commands {span} physics steps late")
    elif most > 0:
        adapter.notes.append(
            f"In training, {subject} gets its commands {span} physics steps late. No controller adds that."
        )
