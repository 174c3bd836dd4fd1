"""Takes a contract from a live training environment, and proves at each export that the two still agree."""

from .api import capture, verify, verify_and_stamp
from .playground_tasks import load_playground
from .results import CaptureError, Finding, Mismatch, Report
from .tasks import load_task

__all__ = [
    "CaptureError",
    "Finding",
    "Mismatch",
    "Report",
    "capture",
    "load_playground",
    "load_task",
    "verify",
    "verify_and_stamp",
]
