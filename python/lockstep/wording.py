"""Words a config's calls and values, the same from run to run, so that a later check can tell if they have changed."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import functools
import hashlib
import inspect
import textwrap
from collections.abc import Collection, Mapping
from typing import Any

# Fields that only name or draw a thing, or that say where it is on this machine.
_INCIDENTAL = ("_ids", "_file", "debug_vis", "viz", "visualizer_cfg")
_LONGEST_LIST = 1000


def call(func: Any, params: Mapping[str, Any]) -> str:
    if isinstance(func, functools.partial):
        return call(
            func.func, {**{str(place): value for place, value in enumerate(func.args)}, **func.keywords, **params}
        )
    arguments = ", ".join(f"{key}={words(value)}" for key, value in sorted(params.items()))
    return f"{getattr(func, '__name__', type(func).__name__)}({arguments})"


def settings(cfg: Any, without: Collection[str] = ()) -> dict[str, Any]:
    """Gives the fields that are not at their default, as a new release may add some."""
    stated = {}
    for field in dataclasses.fields(cfg):
        value = getattr(cfg, field.name)
        default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        skipped = (
            field.name in without or field.name.startswith("_") or field.name.endswith(_INCIDENTAL) or callable(value)
        )
        if not skipped and words(value) != words(default):
            stated[field.name] = value
    return stated


def words(value: Any) -> str:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return call(value, settings(value))
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{words(key)}: {words(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        items = ", ".join(map(words, value))
        return f"[{items}]" if len(items) <= _LONGEST_LIST else f"[{len(value)} items with the digest {digest(items)}]"
    if isinstance(value, float):
        return f"{value:.7g}"
    if value is None or isinstance(value, (str, int)):
        return repr(value)
    return str(getattr(value, "__name__", type(value).__name__))


def source_digest(func: Any) -> str:
    """Covers a function's or a class's own code, less comments and layout, and the numbers that a function uses."""
    while isinstance(func, functools.partial):
        func = func.func
    func = inspect.unwrap(func) if inspect.isroutine(func) else type(func)
    try:
        text = textwrap.dedent(inspect.getsource(func))
    except (OSError, TypeError):
        return "unknown"
    # A lambda's line need not be a whole statement.
    with contextlib.suppress(SyntaxError):
        tree = ast.parse(text)
        for node in ast.walk(tree):
            if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and ast.get_docstring(node) is not None:
                node.body = node.body[1:]
        text = getattr(ast, "unparse", ast.dump)(tree)  # Python 3.8 has only the second.
    if inspect.isfunction(func):
        # Two lambdas may share a line.
        if func.__name__ == "<lambda>":
            text += words([func.__code__.co_names, func.__code__.co_consts])
        outer = inspect.getclosurevars(func)
        named = sorted({**outer.globals, **outer.nonlocals}.items())
        text += words([pair for pair in named if isinstance(pair[1], (int, float, tuple))])
    return digest(text)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
