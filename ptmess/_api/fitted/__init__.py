"""The fitted model that users hold, and the steps behind its methods."""
