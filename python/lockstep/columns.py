"""Says what an observation's columns are in the trainer's own terms, for those that no formula turns out to give."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import wording


def labels(observations: Any, named: Sequence[Mapping[str, Any]]) -> list[str]:
    """Gives for each column the first named value that it copies on every tick, or else an empty label."""
    found = [""] * observations.shape[1]
    moves = np.ptp(observations, axis=0) > 0
    for name in named[0]:
        values = np.array([tick[name] for tick in named], dtype=float)
        for index in np.ndindex(values.shape[1:]):
            series = values[(slice(None), *index)]
            copies = (observations == series[:, None]).all(axis=0)
            for column in np.flatnonzero(copies & moves):
                found[column] = found[column] or name + (str(list(index)) if values[0].size > 1 else "")
    return found


def computation(env: Any, method: str) -> str:
    """Words a method, with a digest of its code, of the methods that it calls, and of the settings that they read."""
    parts: dict[str, str] = {}
    _follow(env, method, parts)
    return f"{method}, whose code and settings have the digest {wording.digest(repr(sorted(parts.items())))}"


def lookup(owner: Any, path: str) -> Any:
    """Gives the attribute under a path with dots, or None."""
    for name in path.split("."):
        owner = getattr(owner, name, None)
    return owner


def _follow(env: Any, path: str, parts: dict[str, str]) -> None:
    # Noise is no part of a policy.
    if path in parts or "noise" in path:
        return
    value = lookup(env, path)
    if inspect.ismethod(value) and value.__self__ is env:
        # An override may call the method that it replaces.
        versions = [vars(kind)[path] for kind in type(env).__mro__ if inspect.isfunction(vars(kind).get(path))]
        parts[path] = " ".join(map(wording.source_digest, versions))
        for read in re.findall(r"\bself\.([\w.]*\w)", "".join(map(_source, versions))):
            _follow(env, read, parts)
    elif "." in path and isinstance(value, (int, float, str, list, tuple)) and not path.endswith(".shape"):
        parts[path] = wording.words(value)


def _source(function: Any) -> str:
    try:
        return re.sub(r"#.*", "", inspect.getsource(function))
    except OSError:
        return ""
