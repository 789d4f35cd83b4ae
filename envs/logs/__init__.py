"""Push logs: reading, recording and replaying them."""
