"""Policies: which action to take next."""
