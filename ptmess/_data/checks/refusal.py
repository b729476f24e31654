"""Run the guards, and give one error whose formula mends all that they found."""

from collections.abc import Iterator

from ptmess._data.checks.identifiers import saved_indexes
from ptmess._data.checks.matches import match_leaks
from ptmess._data.checks.scan import Leak, Scan
from ptmess._data.checks.status import status_copies, status_leaks
from ptmess._data.checks.times import time_leaks
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import Formula
from ptmess._formula.syntax import Node, quote_name
from ptmess._process.outcomes import Events, Outcomes


def refuse_leaks(formula: Formula, events: Events, scan: Scan) -> None:
    leaks = list(_leaks(formula, events, scan))
    columns = list(dict.fromkeys(name for leak in leaks for name in leak.columns))
    if leaks:
        raise _error(formula, leaks[0], columns, scan)


def refuse_last_values(formula: Formula, event: str, outcomes: Outcomes, scan: Scan) -> None:
    """A marker's last value may well foretell the event. Only a copy of the status is refused."""
    if leaks := list(status_copies(event, outcomes, scan)):
        first = leaks[0]._replace(reason=f"{leaks[0].reason}, by the subject's last value before that was known")
        raise _error(formula, first, [name for leak in leaks for name in leak.columns], scan)


def _leaks(formula: Formula, events: Events, scan: Scan) -> Iterator[Leak]:
    yield from saved_indexes(scan)
    surv_names = {surv.name for surv in formula.survs}
    for surv in formula.survs:
        # The causes of a categorical status share its time, and are named after its levels.
        named = events.get(surv.name) or next(x for name, x in events.items() if name not in surv_names)
        yield from match_leaks(surv, named, scan)
    for event, outcomes in events.items():
        yield from status_leaks(event, outcomes, scan)
        yield from time_leaks(event, outcomes, scan)


def _error(formula: Formula, first: Leak, columns: list[str], scan: Scan) -> PtmessError:
    name, others = first.columns[0], [x for x in columns if x not in first.columns]
    found = f"`.` takes in {name!r}, which {first.reason}. That would leak the answer."
    if others:
        found += f" So would {listing(others)}."
    keep = f"If it is known at baseline, keep it by naming it: `. + {quote_name(name)}`."
    fix, formulas = "Leave", [_without(formula, columns, scan)]
    if first.second_outcome:
        as_recorded, in_same_unit = first.second_outcome
        fix = f"Model it with a second {as_recorded}, in the unit of the first, or leave"
        right = _without(formula, others, scan)[len(formula.left) :]
        formulas.insert(0, f"{formula.left} + {in_same_unit}{right}")
    return PtmessError("\n  ".join([f"{found} {keep} {fix} it out with `{_minus(columns)}`:", *formulas]))


def _minus(columns: list[str]) -> str:
    return " ".join(f"- {quote_name(name)}" for name in columns)


def _without(formula: Formula, columns: list[str], scan: Scan) -> str:
    """The formula with the columns taken out of `.`."""
    source = formula.source.rstrip()
    if not columns or not scan.has_interactions:
        return f"{source} {_minus(columns)}".rstrip()
    # Subtracting at the end would leave their interactions in.
    for dot in reversed(_dots(formula.right)):
        source = f"{source[: dot.start]}(. {_minus(columns)}){source[dot.end :]}"
    return source


def _dots(node: Node) -> list[Node]:
    return [node] if node.kind == "dot" else [dot for child in node.children for dot in _dots(child)]
