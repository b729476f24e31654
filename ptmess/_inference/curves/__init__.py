"""Observed curves and their standard errors."""
