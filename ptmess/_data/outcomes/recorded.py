"""The part of a model's formula that a validation cohort records."""

from ptmess._data.design.expressions import evaluate
from ptmess._data.outcomes.response import Coding
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import Formula, Surv, parse
from ptmess._formula.syntax import Node, quote_name
from ptmess._process.process import Process

_FIRST_ONLY = "If the data record only the first of the events, give evaluate() that: outcome='Surv(time, status)'."


def recorded_part(
    source: str, codings: tuple[Coding, ...], process: Process, frame: Frame
) -> tuple[str, tuple[Coding, ...]]:
    """A formula for the outcomes that can be scored, with their codings."""
    formula = parse(source)
    pairs = list(zip(formula.survs, codings, strict=True))
    absent = {event for surv, coding in pairs if not _is_recorded(surv, frame) for event in coding.events}
    if len(absent) == sum(len(coding.events) for coding in codings):
        if len(absent) > 1:
            _require_columns(formula, frame)
        absent = set()  # reading the outcomes then names what is missing
    recorded = [event for coding in codings for event in coding.events if event not in absent]
    while ruled_out := {x for x in recorded if x not in absent and absent.intersection(process.rivals(x))}:
        if ruled_out.union(absent).issuperset(recorded):
            raise PtmessError(
                f"The data do not record {listing(sorted(absent))}, which rules out {listing(sorted(ruled_out))}. "
                "Without it a competing event cannot be told from censoring. Add its columns, or score the ranking "
                f"alone with ptmess.concordance. {_FIRST_ONLY}"
            )
        absent |= ruled_out
    kept = [(surv, coding) for surv, coding in pairs if not absent.intersection(coding.events)]
    left = " + ".join(_call(surv) for surv, _ in kept)
    return with_recorded_cluster(left, formula, frame), tuple(coding for _, coding in kept)


def with_recorded_cluster(left: str, formula: Formula, frame: Frame) -> str:
    """A formula for these outcomes, with the model's cluster() if the cohort has two or more."""
    cluster = formula.cluster
    has_clusters = cluster and all(name in frame.position for name in cluster.columns())
    if cluster and has_clusters:
        has_clusters = len(evaluate(cluster, frame, keep_text=True, is_learning=False).seen()) > 1
    return f"{left} ~ {f'cluster({cluster})' if has_clusters else 1}"


def _require_columns(formula: Formula, frame: Frame) -> None:
    try:
        frame.require(name for surv in formula.survs for name in surv.columns())
    except PtmessError as error:
        raise PtmessError(f"{error} {_FIRST_ONLY}") from None


def _call(surv: Surv) -> str:
    if surv.table_event:
        return (
            f"{'Recur' if surv.recurs else 'First'}({quote_name(surv.table_event)}, name = {Node('string', surv.name)})"
        )
    if surv.interval_type:
        ends = ", ".join(str(x) for x in (surv.left, surv.time, surv.status) if x)
        entry = f", entry = {surv.entry}" if surv.entry else ""
        return f"Surv({ends}, type = '{surv.interval_type}', name = {Node('string', surv.name)}{entry})"
    if surv.censoring_flag:
        return f"Surv_CNSR({surv.time}, {surv.censoring_flag})"
    return f"Surv({', '.join(str(x) for x in (surv.entry, surv.time, surv.status) if x)})"


def _is_recorded(surv: Surv, frame: Frame) -> bool:
    """Whether the status is there. A time alone may serve another event; a status alone is a slip."""
    if surv.table_event:
        return True
    if surv.left and not surv.status:
        # Either end may be blank throughout. If only one is there, reading names the other.
        ends = (*surv.left.columns()[:1], *surv.time.columns()[:1])
        return any(name in frame.position and frame.series(name).notna().any() for name in ends)
    names = (surv.status or surv.time).columns()
    return all(name in frame.position and frame.series(name).notna().any() for name in names)
