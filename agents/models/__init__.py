"""Effect models: how likely each effect is, for each class and action."""
