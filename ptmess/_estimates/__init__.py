"""Survival arithmetic on risk sets: curves, tests, Cox regression, probabilities and accuracy."""
