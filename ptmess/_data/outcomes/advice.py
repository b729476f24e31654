"""Formula text for errors to suggest. Each piece runs when pasted."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ptmess._data.outcomes.labels import meaning, read_labels, reads_like_an_event
from ptmess._data.table.columns import Column, as_factor, parse_number
from ptmess._errors import listing
from ptmess._formula.calls import arguments
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import Node

# More values than this are measurements or free text, and a Surv() for each would help nobody.
MAX_CAUSES = 20


def plain(node: Node) -> Node:
    """The expression without the wrappers that leave its values as they are."""
    if node.kind == "group":
        return plain(node.children[0])
    if node.is_call("I") or node.is_call("as.factor") or (node.is_call("factor") and "labels" not in arguments(node)):
        return plain(arguments(node)["x"])
    return node


def operand(node: Node) -> str:
    return f"({node})" if node.kind in ("chain", "prefix") else str(node)


def surv_call(surv: Surv, status: object) -> str:
    return f"Surv({surv.entry}, {surv.time}, {status})" if surv.entry else f"Surv({surv.time}, {status})"


def is_one_of(node: Node, values: Sequence[str], levels: Sequence[str], *, blank_is_false: bool = False) -> str:
    """A test for some of a column's `levels`. Unlike ==, %in% is false for a blank."""
    are_numbers = all(np.isfinite(parse_number(level)) and not level.strip().isalpha() for level in levels)
    spelled = [value.strip() if are_numbers else str(Node("string", value)) for value in values]
    if blank_is_false:
        return f"{operand(node)} %in% c({', '.join(spelled)})"
    return " | ".join(f"{operand(node)} == {value}" for value in spelled)


def one_surv_per_cause(surv: Surv, status: Column) -> str:
    """Sentences that say how to write a status whose values do not speak for themselves."""
    assert surv.status
    reading = read_labels(as_factor(status).levels, plain(surv.status).text)
    if len(reading.causes) > MAX_CAUSES:
        return "Check that it is the right column, and compare it with the values that are events."
    if not reading.causes:
        return "None of these reads like an event. Compare it, by ==, with the value that would be one."
    if reading.censoring:
        advice = f"Write {_sum(surv, status, reading.causes, reading.gaps)}."
        return advice + (f" That leaves out the rows with {listing(reading.gaps)}." if reading.gaps else "")
    has_blanks = bool(np.isnan(status.values).any())
    unrecorded = [listing(reading.gaps)] * bool(reading.gaps) + ["a blank"] * has_blanks
    condition = f"{' or '.join(unrecorded)} means censored" if unrecorded else "nobody is censored"
    all_events = f"If {condition}, write {_sum(surv, status, reading.causes, [], blank_is_false=has_blanks)}."
    unclear = [value for value in reading.causes if not reads_like_an_event(value)]
    if not unclear or len(reading.causes) == 1:
        return all_events
    others = [value for value in reading.causes if value != unclear[0]]
    return f"If {unclear[0]!r} means censored, write {_sum(surv, status, others, reading.gaps)}. {all_events}"


def _sum(surv: Surv, status: Column, causes: list[str], gaps: list[str], *, blank_is_false: bool = False) -> str:
    assert surv.status
    node, levels = plain(surv.status), as_factor(status).levels
    spellings = defaultdict(list)
    for cause in causes:
        spellings[meaning(cause)].append(cause)
    tests = [is_one_of(node, alike, levels, blank_is_false=blank_is_false) for alike in spellings.values()]
    if gaps:
        tests = [f"ifelse({is_one_of(node, gaps, levels)}, NA, {test})" for test in tests]
    return " + ".join(surv_call(surv, test) for test in tests)
