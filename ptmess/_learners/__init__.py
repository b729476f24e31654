"""Learners, from covariates and encoded outcomes to risk scores, and their blend. They know nothing of formulas."""
