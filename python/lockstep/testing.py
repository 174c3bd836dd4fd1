"""The export check, for pytest."""

from __future__ import annotations

from typing import Any

import pytest

from .api import AnyPath, verify
from .results import Mismatch, Report
from .tasks import load_task


def assert_follows(env: Any, contract: AnyPath, **options: Any) -> Report:
    """Fails the test, with the findings alone, unless an environment or a named mjlab task follows the contract."""
    __tracebackhide__ = True
    try:
        return verify(load_task(env) if isinstance(env, str) else env, contract, **options)
    except Mismatch as mismatch:
        findings = str(mismatch)
    raise pytest.fail.Exception(f"the environment does not follow {contract}:\n{findings}", pytrace=False)
