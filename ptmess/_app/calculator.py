"""From what was entered about one patient to the model's own predictions."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._api.fitted.predict import Request, predict_table, subject_curves
from ptmess._api.fitted.predictor import Predictor
from ptmess._api.longitudinal import longitudinal
from ptmess._api.scoring import round_quantiles
from ptmess._app.fields import Value, make_field
from ptmess._data.arguments import read_time
from ptmess._data.table.typical import MOST_FIELDS
from ptmess._errors import PtmessError, listing, nearest

# Enough for a smooth line across a phone.
_N_TIMES = 60
# More bands than this cannot be told apart on a phone.
_MOST_STATES_DRAWN = 12
# No column of the user's is named so.
_ID, _TIME, _KIND, _END = "(patient)", "(time)", "(kind)", "(end)"
# An error's row, the rest of that sentence, and the advice to a programmer that follows.
_ROW_AND_ADVICE = re.compile(r" (?:in|for) row 0(?: of the subjects)?(.*?\.)(?: .*)?$")


@dataclass(frozen=True)
class Patient:
    """As of `now`: the baseline `values`, when events `happened`, dated `visits`, and dated `events` of each kind."""

    values: Mapping[str, Value]
    now: float
    happened: Mapping[str, float] = field(default_factory=dict)
    visits: Sequence[tuple[float, Mapping[str, Value]]] = ()
    events: Sequence[tuple[float, str]] = ()


class Driver(NamedTuple):
    """How far an entry moves each event's risk from what it would be at the `usual` value."""

    label: str
    entered: str
    usual: str
    change: pd.Series


class Calculator:
    def __init__(
        self, predictor: Predictor, title: str | None, labels: Any, time_unit: str | None, horizon: Any
    ) -> None:
        record = self.record = predictor.described()
        self._predictor, self.title, self.time_unit = predictor, title or "Risk calculator", time_unit
        sources, markers = record.design.sources, record.markers
        if len(sources) > MOST_FIELDS:
            raise PtmessError(f"A calculator has at most {MOST_FIELDS} fields, and this model needs {len(sources):,}.")
        if record.counts_split_rows:
            raise PtmessError("For a calculator, fit events that recur from a table of events, with Recur().")
        tabled = [str(x.table_event) for x in record.table_events]
        self.kinds = list(dict.fromkeys([*tabled, *(markers.rates if markers else ())]))
        self._labels = _read_labels(labels, [*sources, *record.events, *self.kinds])
        names = [name for name in sources if name not in self.kinds]
        fields = [make_field(x, self.label(x), record.design, record.typical.get(x)) for x in names]
        self.markers = [x for x in fields if markers and x.name in markers.names]
        self.baseline = [x for x in fields if x not in self.markers]
        self.has_states = record.findings.history is not None
        process, in_table = record.process, {surv.name for surv in record.table_events}
        # After an event such as death, there is nothing left to predict.
        leads_on = [x for x, state in zip(process.events, process.brings, strict=True) if not process.is_final(state)]
        self.dated = [x for x in leads_on if x not in in_table and self.has_states]
        self.draws_states = self.has_states and len(process.states) <= _MOST_STATES_DRAWN
        knots = record.model.hazards.knots
        first = max(record.model.hazards.known_from, 0) if record.findings.has_delayed_entry else 0
        self.start = float(np.ceil(first * 100) / 100)
        self.end = float(knots.max())
        usual = round_quantiles(np.linspace(0, self.end - self.start), [0.4])[0]
        self.horizon = float(usual) if horizon is None else read_time(horizon, "horizon")

    def label(self, name: str) -> str:
        return self._labels.get(name, name)

    def state_labels(self) -> dict[str, str]:
        process = self.record.process
        return {process.name(x): " + ".join(map(self.label, process.happened(x))) for x in process.states[1:]}

    def span(self, time: float) -> str:
        """As "5 years"."""
        unit = self.time_unit or "units of time"
        return f"{time:g} {unit.replace('units', 'unit').removesuffix('s') if time == 1 else unit}"

    def past(self, patient: Patient) -> set[str]:
        """The events that have happened and do not recur, with the composites that include them."""
        kinds = {kind for _, kind in patient.events}
        firsts = {x.name for x in self.record.table_events if not x.recurs and x.table_event in kinds}
        entered = {*patient.happened, *firsts}
        return entered | {composite for part, composite in self.record.process.implies if part in entered}

    def risks(self, patient: Patient, horizon: float) -> pd.DataFrame:
        """Per event, the estimate, any limits, and the expected count if it recurs."""
        table = self._ask(subject_curves, [patient], "incidence", [horizon]).tidy().set_index("event")
        if self.record.recurrent:
            table["count"] = self._ask(predict_table, [patient], "count", [horizon]).iloc[0].droplevel(1)
        return table

    def course(self, patient: Patient) -> pd.DataFrame:
        """From now to the end of the model's follow-up: each state's chance or, with many states, each event's."""
        horizons = np.linspace(0, max(self.end - patient.now, 0), _N_TIMES)
        return self._ask(predict_table, [patient], "state" if self.draws_states else "incidence", horizons)

    def drivers(self, patient: Patient, horizon: float) -> list[Driver]:
        others: dict[tuple[str, str, str], Patient] = {}
        for own in self.baseline:
            if (value := patient.values.get(own.name)) not in (None, own.typical.value):
                changed = replace(patient, values={**patient.values, own.name: own.typical.value})
                others[own.label, own.show(value), own.show(own.typical.value)] = changed
        for own in self.markers:
            if known := [(time, x[own.name]) for time, x in patient.visits if x.get(own.name) is not None]:
                visits = [
                    (t, {**x, own.name: own.typical.value} if x.get(own.name) is not None else x)
                    for t, x in patient.visits
                ]
                latest = own.show(max(known, key=lambda pair: pair[0])[1])
                others[own.label, f"last {latest}", f"{own.show(own.typical.value)} throughout"] = replace(
                    patient, visits=visits
                )
        for event, time in patient.happened.items():
            happened = {x: t for x, t in patient.happened.items() if x != event}
            others[self.label(event), f"at {time:g}", "none"] = replace(patient, happened=happened)
        for kind in dict.fromkeys(kind for _, kind in patient.events):
            events = [x for x in patient.events if x[1] != kind]
            others[self.label(kind), f"{len(patient.events) - len(events)} so far", "none"] = replace(
                patient, events=events
            )
        risks = self._ask(predict_table, [patient, *others.values()], "incidence", [horizon]).droplevel(1, axis=1)
        return [Driver(*key, risks.iloc[0] - risks.iloc[i]) for i, key in enumerate(others, 1)]

    def _ask(self, method: Any, patients: list[Patient], kind: str, horizons: Any) -> Any:
        """The patients share their `now`."""
        now, data = patients[0].now, self._data(patients)
        history = {event: _happened(event) for event in self.dated if any(event in x.happened for x in patients)}
        request = (
            Request(kind, None, now, history, horizons, None)
            if self.has_states
            else Request(kind, horizons, None, None, None, None)
        )
        with warnings.catch_warnings():
            # A warning of far values would write them to the log. The form flags them at their fields.
            warnings.simplefilter("ignore")
            try:
                return method(self._predictor, data, request)
            except PtmessError as error:
                raise PtmessError(_ROW_AND_ADVICE.sub(r"\1 Check the entries.", str(error))) from None

    def _data(self, patients: list[Patient]) -> Any:
        columns = {x.name: x.column([one.values.get(x.name) for one in patients]) for x in self.baseline}
        columns |= {_happened(x): np.array([one.happened.get(x) for one in patients], float) for x in self.dated}
        subjects = pd.DataFrame({_ID: range(len(patients)), _END: patients[0].now, **columns})
        if self.record.markers is None:
            return subjects
        tables: dict[str, Any] = {}
        if self.markers:
            rows = [(i, time, values) for i, one in enumerate(patients) for time, values in one.visits]
            measured = {x.name: x.column([values.get(x.name) for _, _, values in rows]) for x in self.markers}
            tables["visits"] = pd.DataFrame([row[:2] for row in rows], columns=[_ID, _TIME]).assign(**measured)
        if self.kinds:
            events = [(i, time, kind) for i, one in enumerate(patients) for time, kind in one.events]
            tables |= {"events": pd.DataFrame(events, columns=[_ID, _TIME, _KIND]), "event": _KIND, "end": _END}
        return longitudinal(subjects, id=_ID, time=_TIME, **tables)


def _happened(event: str) -> str:
    return f"(time of {event})"


def _read_labels(labels: Any, names: list[str]) -> dict[str, str]:
    if labels is not None and not isinstance(labels, Mapping):
        raise PtmessError("labels must map the names of columns and events to their text, as in {'age': 'Age'}.")
    for name in (name for name in labels or () if name not in names):
        raise PtmessError(f"labels names {name!r}, but the model has {listing(names, 20)}.{nearest(str(name), names)}")
    return {name: str(text) for name, text in (labels or {}).items()}
