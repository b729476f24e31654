"""Results of survfit() and coxph()."""
