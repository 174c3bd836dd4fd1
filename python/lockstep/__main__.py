"""What `lockstep capture` runs in the user's Python."""

from __future__ import annotations

import importlib
import json
import sys
from pathlib import Path

from .dispatch import write_recording
from .options import Options
from .playground_tasks import load_playground
from .results import CaptureError
from .tasks import load_task


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_bytes())
    try:
        for module in request["imports"] or ():
            importlib.import_module(module.removesuffix(".py"))
        options = Options(steps=request["steps"], seed=request["seed"])
        if request["playground"]:
            env = load_playground(request["playground"], meshes=not request["no_meshes"])
        else:
            env = load_task(request["task"], motion=request["motion"] or None, seed=options.seed)
        write_recording(env, folder, options, None)
    except (CaptureError, ModuleNotFoundError) as error:
        (folder / "refusal.txt").write_text(str(error), encoding="utf-8")
        sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
