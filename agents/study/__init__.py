"""The first paper's experiments, on any push log."""
