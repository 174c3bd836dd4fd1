"""mjlab's train command, with the check before it and a stamped export after it.

python -m lockstep.train CONTRACT TASK [the flags of mjlab's train]
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any
from unittest import mock

from .api import verify, verify_and_stamp
from .results import CaptureError, Mismatch


def _checked(runner_class: Any, contract: str) -> Any:
    def build(env: Any, settings: dict[str, Any], log_dir: str, *args: Any, **kwargs: Any) -> Any:
        groups = settings["obs_groups"].get("actor")
        runner = runner_class(env, settings, log_dir, *args, **kwargs)
        learn = runner.learn

        def learn_and_stamp(*args: Any, **kwargs: Any) -> None:
            exported, stamped = Path(log_dir, "exported.onnx"), Path(log_dir, "stamped.onnx")
            if os.path.lexists(exported):
                raise CaptureError(f"{exported} exists, and this run's export would replace it: move it away")
            print(verify(env, contract, groups=groups, policy=runner.alg.get_policy()))
            learn(*args, **kwargs)
            runner.export_policy_to_onnx(log_dir, exported.name)
            policy = runner.get_inference_policy()
            print(verify_and_stamp(env, contract, exported, stamped, policy=policy, groups=groups))

        runner.learn = learn_and_stamp
        return runner

    return build


def main(contract: str) -> None:
    import mjlab.tasks  # noqa: F401 It registers mjlab's own tasks.
    from mjlab.rl import MjlabOnPolicyRunner
    from mjlab.scripts import train

    load_runner_cls, select_gpus = train.load_runner_cls, train.select_gpus

    def one_gpu(ids: Any) -> Any:
        if (selected := select_gpus(ids))[1] > 1:
            raise CaptureError(
                "several GPUs train in other processes: train with mjlab's command, and resume here on one"
            )
        return selected

    def checked_runner(task: str) -> Any:
        return _checked(load_runner_cls(task) or MjlabOnPolicyRunner, contract)

    with mock.patch.multiple(train, load_runner_cls=checked_runner, select_gpus=one_gpu):
        train.main()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    try:
        main(sys.argv.pop(1))
    except (Mismatch, CaptureError) as refusal:
        sys.exit(f"lockstep: {refusal}")
