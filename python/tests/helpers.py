import json
import subprocess
from pathlib import Path

import lockstep
import pytest

FLAT = "Mjlab-Velocity-Flat-Unitree-G1"
CART = "Mjlab-Cartpole-Balance"
TRACKING = "Mjlab-Tracking-Flat-Unitree-G1"


def resolved(path):
    return json.loads(subprocess.check_output(["lockstep", "show", "--json", path]))["contract"]


def by_name(items):
    return {item["name"]: item for item in items}


def ticks(folder):
    return [json.loads(line) for line in Path(folder, "trace.jsonl").read_text().splitlines()[1:]]


def extend(folder, fields, base="contract.cue"):
    path = Path(folder, "extended.cue")
    path.write_text(f'extends: "{base}"\ncontract: {{{fields}}}\n')
    return path


def refusal(call, *args, **options):
    with pytest.raises(lockstep.Mismatch) as raised:
        call(*args, **options)
    print(raised.value)
    return raised.value


def named(mismatch, kind):
    return "\n".join(finding.message for finding in mismatch.findings if finding.kind == kind)


def as_tensor(array):
    """Unwraps Isaac Lab 3.0's arrays."""
    return getattr(array, "torch", array)


def randomise_pose(env, env_ids):
    """Gives each robot a default pose of its own, as BeyondMimic does."""
    pose = as_tensor(env.scene["robot"].data.default_joint_pos)
    pose += pose.new_empty(pose.shape).uniform_(-0.05, 0.05)
    term = env.action_manager.get_term("joint_pos")
    term._offset[:] = pose[:, term._target_ids if hasattr(term, "_target_ids") else term._joint_ids]
