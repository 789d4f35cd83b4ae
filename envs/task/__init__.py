"""The push task, written once for every world."""
