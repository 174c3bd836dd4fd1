"""Runs the lockstep command, which holds all that is known of contracts."""

from __future__ import annotations

import dataclasses
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from .results import CaptureError, Finding, Mismatch


def run(*arguments: str) -> dict[str, Any]:
    """Gives a command's result, or raises its findings."""
    # A trainer is often started by its interpreter's path, with the environment's scripts not on the PATH.
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    program = shutil.which("lockstep", path=os.pathsep.join(folders))
    if program is None:
        raise CaptureError("the lockstep command is not on the PATH: install the wheel in this environment")
    done = subprocess.run(
        [program, "--json", *arguments], capture_output=True, env={**_onnx_runtime(), **os.environ}, check=False
    )
    if done.returncode not in (0, 1):
        raise CaptureError(re.sub("^lockstep: ", "", done.stderr.decode(errors="replace").strip()))
    result: dict[str, Any] = json.loads(done.stdout)
    if result["findings"]:
        raise Mismatch([Finding(**fields_of(Finding, found)) for found in result["findings"]])
    return result


def fields_of(kind: Any, values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in dataclasses.fields(kind) if field.name in values}


def _onnx_runtime() -> dict[str, str]:
    """Names this Python's ONNX Runtime, for a graph that the built-in executor cannot run."""
    package = importlib.util.find_spec("onnxruntime")
    libraries = Path(package.origin).parent.glob("capi/libonnxruntime.*") if package and package.origin else ()
    return next(({"ONNXRUNTIME_LIB": str(library)} for library in libraries), {})
