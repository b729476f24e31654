"""Labelled results, and one renderer for them all."""
