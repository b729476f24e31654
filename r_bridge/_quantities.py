"""The quantities that need no fitted model, computed by ptmess and by R in the same layout."""

from r_bridge._case import Case, Values
from r_bridge._checks import concordance, curves, encodings, log_rank, states
from r_bridge._session import require_package

# Each has in_ptmess(case, frame) and in_r(case, frame), which yield the same quantities.
FAMILIES = (curves, states, log_rank, encodings, concordance)


def in_ptmess(case: Case) -> dict[tuple[str, str], Values]:
    frame = case.model_frame()
    return {(event, name): values for family in FAMILIES for event, name, values in family.in_ptmess(case, frame)}


def in_r(case: Case) -> dict[tuple[str, str], Values]:
    require_package("survival")
    frame = case.model_frame()
    return {(event, name): values for family in FAMILIES for event, name, values in family.in_r(case, frame)}
