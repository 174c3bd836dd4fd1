"""Takes a contract from a live mjlab or Isaac Lab environment, and proves at each export that the two still agree."""

from .api import capture, verify, verify_and_stamp
from .results import CaptureError, Finding, Mismatch, Report
from .tasks import load_task

__all__ = ["CaptureError", "Finding", "Mismatch", "Report", "capture", "load_task", "verify", "verify_and_stamp"]
