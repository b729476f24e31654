"""Plots of tidy frames. matplotlib is imported at the first plot, and its global style is left alone."""
