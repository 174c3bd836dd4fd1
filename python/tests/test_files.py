"""The calls replace only what lockstep wrote, and leave nothing behind."""

import os
import signal
import subprocess
import sys

import lockstep
import pytest

INTERRUPTED = """
import signal, sys
from lockstep.scratch import scratch_folder
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with scratch_folder() as folder:
    (folder / "facts.json").write_text("{}")
    signal.raise_signal(int(sys.argv[1]))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_recording_is_removed(tmp_path, number):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", INTERRUPTED, str(int(number))], env=environment, check=False)
    assert done.returncode == -number and not list(tmp_path.iterdir())


def test_an_edited_contract_is_replaced_only_by_force(tmp_path):
    env, contract = lockstep.load_task("Mjlab-Cartpole-Balance"), tmp_path / "contract.cue"
    lockstep.capture(env, tmp_path, steps=8)
    lockstep.capture(env, tmp_path, steps=8)
    contract.write_text(contract.read_text() + "// mine\n")
    with pytest.raises(lockstep.CaptureError, match="left as it is"):
        lockstep.capture(env, tmp_path, steps=8)
    assert "// mine" in contract.read_text()
    lockstep.capture(env, tmp_path, steps=8, force=True)
    assert "// mine" not in contract.read_text()
