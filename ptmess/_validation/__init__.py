"""How well predictions agree with censored outcomes."""
