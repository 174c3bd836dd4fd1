"""Builds the command into the wheel. GOOS and GOARCH choose another platform than this one."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# On Linux the binary needs glibc's loader, through which it can open ONNX Runtime.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64",
    "linux/arm64": "manylinux2014_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
}


class GoBuildHook(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise SystemExit(
                "Building lockstep from source needs Go 1.26. Install that, or a wheel, which needs no Go."
            )
        platform = "/".join(self._go("env", "GOOS", "GOARCH").split())
        if platform not in PLATFORM_TAGS:
            raise SystemExit(f"There is no wheel for {platform}: use go install.")
        self._folder = tempfile.TemporaryDirectory()
        self._go(
            "build",
            "-trimpath",
            f"-ldflags=-s -w -X main.release={self.metadata.version}",
            "-o",
            self._folder.name,
            "./cmd/lockstep",
        )
        (binary,) = Path(self._folder.name).iterdir()
        build_data["shared_scripts"][str(binary)] = binary.name
        build_data["pure_python"], build_data["tag"] = False, f"py3-none-{PLATFORM_TAGS[platform]}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()

    def _go(self, *args: str) -> str:
        return subprocess.check_output(["go", *args], cwd=self.root, env={**os.environ, "CGO_ENABLED": "0"}, text=True)
