"""Times several things in one run."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import Any


def side_by_side(ticks: list[Callable[[], Any]], batch: int, seconds: float) -> list[float]:
    """Alternates short batches, so that all see the same machine, and gives each one's median in microseconds."""
    times: list[list[float]] = [[] for _ in ticks]
    end = time.perf_counter() + seconds
    while not times[0] or time.perf_counter() < end:
        for tick, own in zip(ticks, times, strict=True):
            start = time.perf_counter()
            for _ in range(batch):
                tick()
            own.append((time.perf_counter() - start) / batch * 1e6)
    return [statistics.median(own) for own in times]
