"""Estimates without a learner: curves, tests and Cox regression."""
