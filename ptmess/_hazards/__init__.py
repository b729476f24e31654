"""The hazards of all transitions: from stays and scores to one multi-state model.

The formulas are numbered as in vignettes/method-probabilities.md.
"""
