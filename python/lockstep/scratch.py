"""A temporary folder that an interrupt does not leave behind."""

from __future__ import annotations

import contextlib
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from types import FrameType


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """SIGTERM and SIGHUP would end Python at once, with no clean-up. Only the main thread can catch them."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    in_main = threading.current_thread() is threading.main_thread()
    fatal = [number for number in numbers if in_main and signal.getsignal(number) == signal.SIG_DFL]
    with tempfile.TemporaryDirectory(prefix="lockstep-") as folder:

        def remove_and_die(number: int, _: FrameType | None) -> None:
            shutil.rmtree(folder, ignore_errors=True)
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        for number in fatal:
            signal.signal(number, remove_and_die)
        try:
            yield Path(folder)
        finally:
            for number in fatal:
                if signal.getsignal(number) is remove_and_die:
                    signal.signal(number, signal.SIG_DFL)
