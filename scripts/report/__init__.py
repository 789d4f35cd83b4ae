"""A study as a folder: `report.html`, `results.json`, `steps.csv` and `figures/*.svg`."""

from .page import prepare, write_report
from .tables import summary

__all__ = ["prepare", "summary", "write_report"]
