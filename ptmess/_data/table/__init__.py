"""The user's table, whatever wrote it, as columns of numbers or levels."""
