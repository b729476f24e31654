"""ptmess.encode against its definition, on R's Kaplan-Meier curve."""

from collections.abc import Iterator

import ptmess
from r_bridge._case import (
    Case,
    Quantity,
    from_reference,
    own_outcomes,
)


def in_ptmess(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    for encoding in ("paper", "expected"):
        for event, scores in ptmess.encode(**case.inputs, encoding=encoding).items():
            yield event, f"{encoding} encoding", scores.dropna().to_numpy()


def in_r(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    for event in frame.outcomes:
        yield from from_reference(event, "encodings", own_outcomes(frame, event).dropna())
