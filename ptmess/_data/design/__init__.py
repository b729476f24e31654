"""The right side of a formula as covariates."""
