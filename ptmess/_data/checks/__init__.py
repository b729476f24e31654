"""Guards against columns and rows that would give a model its answer.

Three statistics find the columns: their `order` against the time, their `matches` with it, and their table against
the `status`.
"""
