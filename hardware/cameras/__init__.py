"""Real RGB-D cameras."""
