"""Which values of a status are events: learned once, and kept for new data."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate, evaluate_status
from ptmess._data.outcomes.advice import MAX_CAUSES, one_surv_per_cause, operand, plain, surv_call
from ptmess._data.outcomes.labels import meaning, read_labels
from ptmess._data.table.columns import Column, as_factor, as_numbers, fold, match_levels, parse_number
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import Node


@dataclass(frozen=True)
class Coding:
    """A status's values, censoring first, and the event that each of the others stands for.

    For a status such as `s == 1`, `compared` holds the values that its column had in training.
    """

    values: tuple[str, ...]
    events: tuple[str, ...]
    is_factor: bool = False
    compared: tuple[str, ...] = ()


def read_status(surv: Surv, frame: Frame, coding: Coding | None) -> Column:
    """The status's values. `coding` is the training data's, if these are new data."""
    if surv.status is None:
        return Column(np.ones(len(frame)), "logical")
    if surv.censoring_flag:
        _check_flag(surv.censoring_flag, surv.time, frame)
    source = _compared_column(surv, frame)
    is_known = False
    if source and coding and coding.compared:
        is_known = _is_coded_as_in_training(surv, source, coding)
    status = evaluate_status(surv.status, frame, may_match_nothing=is_known)
    if source and status.kind == "logical" and not is_known:
        _refuse_constant(surv, status, source)
        _refuse_unnamed_labels(surv, status, source)
    return status


def _check_flag(flag: Node, time: Node, frame: Frame) -> None:
    """CDISC's CNSR is 0 for an event, and a positive whole number for each reason for censoring."""
    flags, times = (as_numbers(evaluate(x, frame, is_learning=False), str(x)) for x in (flag, time))
    flags_seen, times_seen = (np.array(x.seen(), float) for x in (flags, times))
    time_is_flag = len(times_seen) > 0 and np.isin(times_seen, np.arange(MAX_CAUSES)).all()
    if time_is_flag and len(flags_seen) > len(times_seen) and flags_seen.max() > 2 * times_seen.max():
        raise PtmessError(
            f"The censoring flag {flag} holds {listing(flags_seen)}. The arguments look the wrong way round: "
            f"write Surv_CNSR({flag}, {time})."
        )
    if (odd := (flags.values < 0) | (flags.values > np.floor(flags.values)) | np.isinf(flags.values)).any():
        raise PtmessError(
            f"The censoring flag {flag} is no whole number from 0 in {frame.where(odd, flags.values)}. "
            "Give 0 for an event, and 1 or more for censoring, or make it missing."
        )


def _compared_column(surv: Surv, frame: Frame) -> Column | None:
    """The one column of codes or labels that a status such as `s == 1` is computed from."""
    if surv.status is None or plain(surv.status).kind == "name" or len(names := surv.status.columns()) > 1:
        return None
    column = frame.column(names[0])
    is_measurement = column.kind == "date" or names[0] in surv.time.columns() or len(column.seen()) > MAX_CAUSES
    return None if is_measurement else column


def _is_coded_as_in_training(surv: Surv, source: Column, coding: Coding) -> bool:
    """Whether training saw every value. New values in the place of old ones are another coding, and an error."""
    codes, unknown = match_levels(source, coding.compared)
    absent = [value for i, value in enumerate(coding.compared) if i not in codes]
    if read_labels(unknown).causes and absent and (source.has_levels or absent[0] == coding.compared[0]):
        raise _recoded_error(surv, list(as_factor(source).levels), listing(coding.compared, MAX_CAUSES))
    return not unknown


def _recoded_error(surv: Surv, found: list, fitted: str) -> PtmessError:
    return PtmessError(
        f"The status {surv.name!r} holds {listing(found, 8)}, but the model was fitted with {fitted}. "
        "Code it in the same way."
    )


def _refuse_constant(surv: Surv, status: Column, source: Column) -> None:
    """Refuse `s > 1` for codes 0/1, `s > 0` for 1/2, and tests that contradict each other."""
    assert surv.status
    if len(source.seen()) < 2 or len(status.seen()) != 1:
        return
    is_always = status.seen() == [1]
    operators = {label for node in surv.status.walk() if node.kind == "chain" for label in node.labels}
    lists_its_events = operators <= {"==", "%in%", "|"}
    has_unused_level = len(source.levels) > len(source.seen())
    if not has_unused_level and not (is_always and lists_its_events):
        raise PtmessError(
            f"The status {surv.name!r} is {'always' if is_always else 'never'} true: its column holds "
            f"{listing(source.seen(), 8)}. Compare it, by == or %in%, with the values that are events."
        )


def _refuse_unnamed_labels(surv: Surv, status: Column, source: Column) -> None:
    """Refuse a label that the formula does not mention, and that lands on the side opposite to what it says."""
    assert surv.status
    if not source.has_levels:
        return
    name = surv.status.columns()[0]
    named = {node.text for node in surv.status.walk() if node.kind == "string"}
    events, censored = (_labels_where(source, status.values == side) for side in (1, 0))
    reading = read_labels(as_factor(source).levels, name)
    # With `s != "Dead"`, censoring is the event on purpose: that is the reverse Kaplan-Meier curve.
    is_reversed = any(value in reading.causes for value in censored) and not set(censored) & set(reading.censoring)
    wrong = [] if is_reversed or not named else [x for x in events if x not in named and x not in reading.causes]
    found = "as an event"
    if not wrong:
        meanings = {meaning(value) for value in named.difference(censored)}
        wrong, found = [x for x in censored if x not in named and meaning(x) in meanings], "as censored"
    if wrong:
        bare = replace(surv, status=next(node for node in surv.status.walk() if node.kind == "name"))
        raise PtmessError(
            f"The status {surv.name!r} counts {listing(wrong)} {found}: {name!r} holds {listing(source.seen(), 8)}. "
            f"{one_surv_per_cause(bare, source)} If it was meant, name each event's value with %in%."
        )


def _labels_where(column: Column, rows: Array) -> tuple[str, ...]:
    return as_factor(replace(column, values=column.values[rows])).levels


def learn_coding(surv: Surv, status: Column, frame: Frame) -> Coding:
    _refuse_censoring_flag(surv, status, frame)
    coding = _factor_coding(surv, status) if status.kind == "factor" else _number_coding(surv, status)
    if coding is None:
        raise _status_error(surv, status, frame)
    source = _compared_column(surv, frame)
    return replace(coding, compared=as_factor(source).levels) if source else coding


def _number_coding(surv: Surv, status: Column) -> Coding | None:
    for censored, event in ((0, 1), (1, 2)):
        if not status.has_levels and set(status.seen()) <= {censored, event}:
            return Coding((str(censored), str(event)), (surv.name,))
    return None


def _factor_coding(surv: Surv, status: Column) -> Coding | None:
    """The declared levels decide, whichever of them occur. Two levels are an ordinary status."""
    assert surv.status
    levels = status.levels
    numbers = [parse_number(level) for level in levels]
    if numbers in ([], [0], [1], [2], [0, 1]):
        return _number_coding(surv, Column(np.array(numbers)))
    reading = read_labels(levels, plain(surv.status).text)
    # Among several causes, "unknown" and 9 are causes too.
    gaps = [x for x in reading.gaps if len(reading.causes) < 2 or fold(x) not in ("unknown", "9")]
    is_repeated = len({meaning(level) for level in levels}) < len(levels)
    censoring = reading.censoring
    # Beside a level that is named as the censoring, withdrawal is an outcome, as it is from a waiting list.
    if fold(levels[0]).startswith("cens"):
        censoring = [x for x in censoring if not fold(x).startswith("withdr")]
    if censoring != [levels[0]] or gaps or is_repeated:
        return None
    if surv.is_named and len(levels) > 2:
        raise PtmessError(
            f"name = {surv.name!r} names one event, but {surv.status} holds several: {listing(levels[1:], 8)}. "
            "Leave the name out, and they are named after their levels, or write a Surv() for each."
        )
    return Coding(levels, (surv.name,)) if len(levels) <= 2 else Coding(levels, levels[1:], is_factor=True)


def _refuse_censoring_flag(surv: Surv, status: Column, frame: Frame) -> None:
    """CDISC's CNSR is 0 for an event, and 1 or more for each reason for censoring."""
    if surv.status is None or len(names := surv.status.columns()) > 1 or "cnsr" not in names[0].casefold():
        return
    values = [parse_number(level) for level in as_factor(status).levels]
    is_bare = plain(surv.status).kind == "name"
    if np.isnan(values).any() or (not is_bare and set(values) <= {0, 1}):
        return
    flag = next(node for node in surv.status.walk() if node.kind == "name")
    raise PtmessError(
        f"{flag.text!r} holds {listing(frame.column(flag.text).seen(), 8)}, and is named like CDISC's censoring flag, "
        f"in which 0 is the event and every other code is censored. Write {surv_call(surv, f'{flag} == 0')}."
    )


def _status_error(surv: Surv, status: Column, frame: Frame) -> PtmessError:
    assert surv.status
    seen, time = status.seen(), evaluate(surv.time, frame)
    found = f"The status {surv.name!r} holds {listing(seen, 8)}"
    are_codes = status.has_levels or set(seen) <= {0, 1, 2, 3}
    time_is_status = time.has_levels or set(time.seen()) <= {0, 1, 2}
    if time_is_status and not are_codes and len(seen) > len(time.seen()):
        return swapped_error(surv, time, found)
    rule = {
        "factor": "A categorical status must have its one censoring level first, and then only distinct events",
        "text": "Text does not say which values are events",
    }.get(status.kind, "A status is 0/1, 1/2 or logical")
    if status.kind == "factor" and [parse_number(level) for level in status.levels] == [1, 0]:
        zero, one = (surv_call(surv, f"{operand(plain(surv.status))} == {value}") for value in (0, 1))
        advice = f"If 1 is the event, write {one}. If the first level is censoring, as in R, write {zero}."
        return PtmessError(f"{found}, declared in that order. {advice}")
    return PtmessError(f"{found}. {rule}. {one_surv_per_cause(surv, status)}")


def swapped_error(surv: Surv, time: Column, found: str) -> PtmessError:
    """The error for a status that stands in the time's place."""
    assert surv.status
    swapped = replace(surv, time=surv.status, status=surv.time)
    problem = f"{found}. The arguments look the wrong way round"
    if _number_coding(swapped, time):
        return PtmessError(f"{problem}: write {surv_call(swapped, swapped.status)}.")
    return PtmessError(f"{problem}. {one_surv_per_cause(swapped, time)}")


def refuse_unclear_ones(survs: tuple[Surv, ...], statuses: list[Column], codings: tuple[Coding, ...]) -> None:
    coded_from_one = [coding.events[0] for coding in codings if coding.values == ("1", "2")]
    for surv, status, coding in zip(survs, statuses, codings, strict=True):
        is_all_ones = status.kind != "logical" and status.seen() in ([1], ["1"]) and coding.values[0] == "0"
        if surv.status and coded_from_one and is_all_ones:
            one, two = (surv_call(surv, f"{operand(plain(surv.status))} == {value}") for value in (1, 2))
            raise PtmessError(
                f"The status {surv.name!r} is 1 in every row, and {coded_from_one[0]!r} is coded 1/2. "
                f"If 1 means censored, write {two}. If it is an event, write {one}."
            )


def decode(surv: Surv, status: Column, coding: Coding) -> Array:
    """Each row's cause: 0 for censored, then the position among the coding's events from 1."""
    if status.kind == "logical" and not coding.is_factor:
        return status.values
    cause, unknown = match_levels(status, coding.values)
    if unknown:
        raise _recoded_error(surv, unknown, f"{listing(coding.values, 20)}, of which the first is censoring")
    return cause
