"""Dumps the topics of a ROS bag as columns of numbers, for lockstep.

The request is JSON on the standard input. Each topic is answered by a line of JSON, and then by its columns of float64.
The first two are the time of arrival and the header's stamp, in seconds since the bag began.
"""

from __future__ import annotations

import json
import math
import sys
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

# A field's name, and the endings of its columns' names or else their count.
Field = tuple[str, "tuple[str, ...] | int"]
STANDARD = get_typestore(Stores.ROS2_HUMBLE)
SKIPPED = ("__", "header", "layout")


def leaves(value: Any, name: str, labels: tuple[str, ...]) -> Iterator[tuple[Field, Any]]:
    if isinstance(value, (int, float)):
        yield (name, ("",)), (value,)
    elif isinstance(value, np.ndarray):
        yield (name, labels if len(labels) == len(value) else len(value)), value.tolist()
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, f"{name}.{index}", ())
    elif hasattr(value, "__dataclass_fields__"):
        names = getattr(value, "name", None)
        labels = tuple(f".{label}" for label in names) if isinstance(names, list) else ()
        for key in value.__dataclass_fields__:
            if not (key.startswith(SKIPPED) or key.endswith("covariance") or key.isupper()):
                yield from leaves(getattr(value, key), f"{name}.{key}", labels)


class Topic:
    """Keeps the messages that have the same fields in one block."""

    def __init__(self) -> None:
        self.rows = 0
        self.blocks: dict[tuple[Field, ...], tuple[list[int], array[float]]] = {}

    def add(self, fields: tuple[Field, ...], values: list[float]) -> None:
        rows, block = self.blocks.setdefault(fields, ([], array("d")))
        rows.append(self.rows)
        block.extend(values)
        self.rows += 1

    def send(self, topic: str, most: int) -> None:
        places: dict[str, int] = {}
        columns = [[0, 1] + [places.setdefault(name, len(places) + 2) for name in names_of(f)] for f in self.blocks]
        if (len(places) + 2) * self.rows > most:
            raise OverflowError
        table = np.full((len(places) + 2, self.rows), math.nan, dtype="<f8")
        for at, (rows, block) in zip(columns, self.blocks.values(), strict=True):
            table[np.ix_(at, rows)] = np.frombuffer(block).reshape(len(rows), -1).T
        answer(topic=topic, names=list(places), rows=self.rows)
        sys.stdout.buffer.write(table.data)


def names_of(fields: tuple[Field, ...]) -> Iterator[str]:
    for name, endings in fields:
        for ending in (f".{index}" for index in range(endings)) if isinstance(endings, int) else endings:
            yield (name + ending)[1:]


def answer(**fields: Any) -> None:
    sys.stdout.buffer.write(json.dumps(fields).encode() + b"\n")


def read(reader: AnyReader, request: dict[str, Any]) -> None:
    answer(types={connection.topic: connection.msgtype for connection in reader.connections})
    wanted = [c for c in reader.connections if c.msgtype in request["types"] or c.topic in request["topics"]]
    layouts = request["layouts"]
    layout_fields = {kind: tuple((f".{name}", ("",)) for name in layouts[kind]["names"]) for kind in layouts}
    layout_words = {kind: np.array(layouts[kind]["offsets"]) // 4 + 1 for kind in layouts}
    start = reader.start_time
    first, last = (start + round(request[end] * 1e9) for end in ("from", "to"))
    topics: dict[str, Topic] = {}
    count = 0
    for connection, time, data in reader.messages(wanted, first, last) if wanted else ():
        kind = connection.msgtype
        values = [(time - start) / 1e9, math.nan]
        if reader.is2 and kind in layouts and len(data) == layouts[kind]["size"] + 4 and data[1] == 1:
            fields: tuple[Field, ...] = layout_fields[kind]
            values += np.frombuffer(data, "<f4")[layout_words[kind]].tolist()
        else:
            if kind in reader.typestore.fielddefs:
                message: Any = reader.deserialize(data, kind)
            elif kind in STANDARD.fielddefs:
                message = STANDARD.deserialize_cdr(data, kind)
            else:
                raise ValueError(f"it has no definition of {kind} that fits the messages on {connection.topic}")
            stamp = getattr(getattr(message, "header", None), "stamp", None)
            if stamp is not None:
                values[1] = (stamp.sec * 10**9 + stamp.nanosec - start) / 1e9
            found = list(leaves(message, "", ()))
            fields = tuple(field for field, _ in found)
            values += [value for _, numbers in found for value in numbers]
        count += len(values)
        if count > request["most"]:
            raise OverflowError
        topics.setdefault(connection.topic, Topic()).add(fields, values)
    for name in sorted(topics):
        topics.pop(name).send(name, request["most"])


def main() -> None:
    request = json.load(sys.stdin)
    paths = [Path(request["path"])]
    # A recorder that was killed leaves no metadata.
    if paths[0].is_dir() and not (paths[0] / "metadata.yaml").exists():
        paths = sorted(path for path in paths[0].iterdir() if path.suffix in (".db3", ".mcap"))
    try:
        with AnyReader(paths, default_typestore=STANDARD) as reader:
            read(reader, request)
    except OverflowError:
        answer(is_too_large=True)
    except Exception as error:  # noqa: BLE001 (a damaged file raises all kinds)
        answer(error=str(error) or type(error).__name__)
    answer(is_done=True)


main()
