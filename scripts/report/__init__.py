"""A study as a folder: `report.html`, `results.json`, figures and tables."""

from .page import write_report
from .suite_page import suite_summary, write_suite
from .tables import summary

__all__ = ["suite_summary", "summary", "write_report", "write_suite"]
