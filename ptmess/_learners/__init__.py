"""Learners: from covariates and encoded outcomes to risk scores. They know nothing of formulas."""
