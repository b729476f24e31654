"""Survival arithmetic on arrays."""
