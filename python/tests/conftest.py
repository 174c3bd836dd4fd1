"""These tests need mjlab's environment, and the command on the PATH. python_test.go runs them.

playground_cases.py needs Playground's environment instead, so pytest runs it only by name, from playground_test.go.
"""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def clip():
    return Path(os.environ["SHARED"], "peers", "holosoma_g1_wbt", "sub3_largebox_003_mj.npz")


@pytest.fixture(scope="session")
def kept(tmp_path_factory):
    """The folder whose files the Go tests go on with."""
    return Path(os.environ.get("KEPT") or tmp_path_factory.mktemp("kept"))
