"""A study as a folder: `report.html`, `results.json`, `steps.csv` and `figures/*.svg`."""

from .page import write_report
from .publish import prepare
from .tables import summary

__all__ = ["prepare", "summary", "write_report"]
