"""The two ends between which an event happened, if it is seen only at visits."""

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.table.columns import as_numbers
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import Node
from ptmess._process.cohort import FollowUp
from ptmess._process.time_scales import is_later


def read_ends(surv: Surv, frame: Frame, entry: Array | None) -> FollowUp:
    assert surv.left
    left, right = _end(surv.left, frame), _end(surv.time, frame)
    if (backwards := is_later(left, right)).any():
        raise PtmessError(f"The left end {surv.left} is beyond the right end {surv.time} in {frame.where(backwards)}.")
    start = np.zeros(len(frame)) if entry is None else entry
    missing = (np.isnan(left) & np.isnan(right)) | np.isnan(start)
    seen = ~np.isnan(right) & ~missing
    left = np.where(missing, np.nan, np.fmin(np.fmax(left, start), right))
    entry = None if entry is None else np.where(missing, np.nan, entry)
    return FollowUp(np.where(seen, right, left), seen.astype(np.int8), entry, left=left)


def _end(node: Node, frame: Frame) -> Array:
    values = as_numbers(evaluate(node, frame), str(node)).values
    return np.where(np.isinf(values), np.nan, values)
