"""Has PyTorch compute a policy as exactly as its export is compared."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import torch


@contextlib.contextmanager
def full_precision() -> Iterator[None]:
    """Trainers turn TF32 on, which has three digits."""
    matmul = torch.backends.cuda.matmul
    setting, full = ("fp32_precision", "ieee") if hasattr(matmul, "fp32_precision") else ("allow_tf32", False)
    before = getattr(matmul, setting)
    setattr(matmul, setting, full)
    try:
        yield
    finally:
        setattr(matmul, setting, before)
