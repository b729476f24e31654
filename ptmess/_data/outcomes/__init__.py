"""The left side of a formula as follow-up."""
