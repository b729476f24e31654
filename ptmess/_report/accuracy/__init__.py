"""Results of evaluate(), score() and compare()."""
