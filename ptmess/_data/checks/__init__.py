"""Guards against columns and rows that would give a model its answer."""
