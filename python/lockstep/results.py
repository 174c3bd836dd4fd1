"""What the calls return and raise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


class CaptureError(RuntimeError):
    """The work could not be done, so nothing is known of the contract."""


@dataclass(frozen=True)
class Finding:
    """One way in which the environment, the contract and the model disagree."""

    kind: str
    message: str
    file: str = ""
    line: int = 0
    field: str = ""
    hint: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        text = f"{': '.join(part for part in (place, self.field, self.message) if part)} ({self.kind})"
        return f"{text}\n    {self.hint}" if self.hint else text


class Mismatch(AssertionError):
    """The environment, the contract and the model do not all agree."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


@dataclass(frozen=True)
class Report:
    """How well a recording agrees with a contract. print() words it."""

    fingerprint: str
    ticks: int
    episodes: int
    largest_input_error: float
    largest_command_error: float
    #: What the robot must supply on each tick, by name.
    signals: dict[str, str]
    notes: list[str]
    text: str
    #: None unless a policy was compared with its model.
    largest_output_error: float | None = None

    def __str__(self) -> str:
        return self.text
