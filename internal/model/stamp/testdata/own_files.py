"""Checks that stamp_model and the recorder replace only lockstep's files, and that an interrupt leaves nothing."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

import policy.recorder

Recorder = policy.recorder.Recorder
model = Path(sys.argv[1])
os.chdir(model.parent)


def refuses(victim: str, call: Callable[..., object], *args: object, **options: object) -> None:
    before = Path(victim).read_bytes()
    try:
        call(*args, **options)
    except (policy.ModelError, FileExistsError):
        assert Path(victim).read_bytes() == before
    else:
        raise AssertionError(f"{victim} was replaced")


# The children are forked before ONNX Runtime has threads.
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
    for unnamed in (True, False) if number != signal.SIGKILL else (True,):
        if os.fork() == 0:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            if not unnamed:
                del os.O_TMPFILE
            os.fsync = lambda _, number=number: os.kill(os.getpid(), number)
            try:
                policy.stamp_model(model, "out/stamped.onnx")
            finally:
                os._exit(0)
        status = os.wait()[1]
        assert number == signal.SIGINT or os.WTERMSIG(status) == number
        assert os.listdir("out") in ([], ["stamped.onnx"]), (number, os.listdir("out"))

Path("trained.onnx").write_bytes(model.read_bytes())
refuses("trained.onnx", policy.stamp_model, model, "trained.onnx")
refuses("w.data", policy.stamp_model, model, "w.data", force=True)
refuses("model.onnx", policy.stamp_model, model, "model.onnx", force=True)
policy.stamp_model(model, "trained.onnx", force=True)
policy.stamp_model(model, "trained.onnx")
policy.check_model("trained.onnx")
os.symlink("trained.onnx", "latest.onnx")
refuses("trained.onnx", policy.stamp_model, model, "latest.onnx")

Path("notes.jsonl").write_text('{"trace": "of a call"}\n')
refuses("notes.jsonl", Recorder, "notes.jsonl", ["a"], "wxyz")
refuses("trained.onnx", Recorder, "trained.onnx", ["a"], "wxyz")
Recorder("notes.jsonl", ["a"], "wxyz", force=True)
Recorder("notes.jsonl", ["b"], "wxyz")
assert '["b"]' in Path("notes.jsonl").read_text()
