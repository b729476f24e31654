"""The values of a formula's strata() and offset()."""

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.design.factors import crossed
from ptmess._data.table.columns import as_numbers, check_text
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Formula


def read_strata(formula: Formula, frame: Frame) -> tuple[Array | None, tuple[str, ...]]:
    """Each row's stratum (-1 if missing), and R's labels of the strata."""
    if not formula.strata:
        return None, ()
    for node in (child for call in formula.strata for child in call.children):
        if (column := evaluate(node, frame)).kind == "text":
            check_text(column, str(node), str(node))
    strata = crossed([evaluate(call, frame) for call in formula.strata])
    return np.nan_to_num(strata.values, nan=-1).astype(np.intp), strata.levels


def read_offset(formula: Formula, frame: Frame) -> Array | None:
    """The sum of the offsets, NaN where one is missing."""
    if not formula.offsets:
        return None
    total = np.zeros(len(frame))
    for node in formula.offsets:
        values = as_numbers(evaluate(node, frame), str(node)).values
        if (infinite := np.isinf(values)).any():
            raise PtmessError(
                f"offset({node}) is infinite in {frame.where(infinite)}. Mend the values, or make them missing."
            )
        total += values
    return total
