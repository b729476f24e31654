"""The members of the blend."""
