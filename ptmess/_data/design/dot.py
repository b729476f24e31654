"""What `.` takes in."""

import re

from ptmess._data.table.frame import Frame
from ptmess._formula.formula import Formula

# The names that pandas, polars, readr and R give to a column without a header.
NO_HEADER = re.compile(r"Unnamed: \d+(\.\d+)?|\s*|\.\.\.\d+")


def dot_columns(formula: Formula, frame: Frame, reserved: tuple[str, ...]) -> list[str]:
    """Every column but those on the left, in cluster() or strata() and reserved, and blank spreadsheet columns."""
    taken = {name for surv in formula.survs for name in surv.columns()}
    taken.update(formula.cluster.columns() if formula.cluster else [], reserved)
    taken.update(node.text for call in formula.strata for node in call.children if node.kind == "name")
    blank = {name for name in frame.names if NO_HEADER.fullmatch(name) and frame.series(name).isna().all()}
    return [name for name in frame.names if name not in taken and name not in blank]
