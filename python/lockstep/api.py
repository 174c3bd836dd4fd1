"""The calls. Each records an environment, and leaves the judging to the command."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping
from typing import Any, Union

from . import command
from .dispatch import write_recording
from .options import Options
from .results import CaptureError, Report
from .scratch import scratch_folder

AnyPath = Union[str, "os.PathLike[str]"]


def capture(env: Any, out: AnyPath, *, force: bool = False, **options: Any) -> Report:
    """Writes contract.cue and trace.jsonl in the folder out, and raises Mismatch unless the one replays the other.

    env is a manager-based environment of mjlab or Isaac Lab, in the wrappers that the trainer sees it through,
    or an environment of MuJoCo Playground or legged_gym.
    It is stepped and reset. The options are the fields of lockstep.options.Options.
    Without force, it replaces only files that it wrote and that nobody has edited.
    """
    return _report(_record_and_run(env, Options(**options), None, *_output_flags(out, force)))


def verify(env: Any, contract: AnyPath, **options: Any) -> Report:
    """Records the environment, and raises Mismatch, which names the causes, unless it follows the contract."""
    return _report(_record_and_run(env, Options(**options), None, f"--check={_existing(contract)}"))


def verify_and_stamp(
    env: Any,
    contract: AnyPath,
    model: AnyPath,
    out: AnyPath,
    *,
    policy: Callable[[Any], Any] | None = None,
    notes: Mapping[str, object] | None = None,
    force: bool = False,
    **options: Any,
) -> Report:
    """Verifies, and only then writes a stamped copy of the model to out.

    policy is the trainer's own network, from observations to actions. An ONNX model must then give its actions too.
    notes record where the weights came from, as in {"run": 2041}. Without force, out may replace only a stamped model.
    """
    contract, model = _existing(contract), _existing(model)
    if policy is not None and not callable(policy):
        raise CaptureError("policy is a function from observations to actions, such as runner.get_inference_policy()")
    if policy is not None and not model.lower().endswith(".onnx"):
        raise CaptureError(f"only ONNX can be run and compared with the policy: give no policy with {model}")
    flags = [f"--check={contract}", *([f"--model={model}"] if policy is not None else [])]
    result = _record_and_run(env, Options(**options), policy, *flags)
    # The recording has shown the rate that the weights are trained at.
    flags = [f"--trained-hz={result['control_hz']}", *_output_flags(out, force)]
    flags += [f"--note={key}={value}" for key, value in (notes or {}).items()]
    stamped = command.run("stamp", *flags, "--", contract, model)
    report, remarks = _report(result), [stamped["remark"]] if stamped["remark"] else []
    lines = [report.text, f"wrote {stamped['model']}, fingerprint {stamped['fingerprint']}", *remarks]
    return dataclasses.replace(report, notes=report.notes + remarks, text="\n".join(lines))


def _output_flags(out: AnyPath, force: bool) -> list[str]:
    return [f"--out={os.fspath(out)}", *(["--force"] if force else [])]


def _existing(path: AnyPath) -> str:
    if os.path.isdir(path):
        raise CaptureError(f"{os.fspath(path)} is a folder: name a file, such as {os.path.join(path, 'contract.cue')}")
    if not os.path.isfile(path):
        raise CaptureError(f"there is no file {os.fspath(path)}")
    return os.fspath(path)


def _record_and_run(env: Any, options: Options, policy: Callable[[Any], Any] | None, *flags: str) -> dict[str, Any]:
    with scratch_folder() as folder:
        write_recording(env, folder, options, policy)
        return command.run("capture", f"--recording={folder}", *flags)


def _report(result: dict[str, Any]) -> Report:
    return Report(**command.fields_of(Report, result))
