"""From a formula and a DataFrame to arrays of outcomes and covariates."""
