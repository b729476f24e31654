"""The Shiny app: it reads the form, and fills in the results."""

from collections.abc import Callable
from typing import Any

from shiny import App, Inputs, Outputs, Session, reactive, render, ui

from ptmess._app.calculator import Calculator, Patient
from ptmess._app.fields import Field, Value, read_number
from ptmess._app.page import event_form, page, visit_form
from ptmess._app.results import about_panel, course_panel, drivers_panel, risks_panel
from ptmess._errors import PtmessError


def make_app(calculator: Calculator) -> App:
    # The first prediction loads the compiled loops, which the first patient should not wait for.
    visit = calculator.start, {x.name: x.typical.value for x in calculator.markers}
    events = [(calculator.start, kind) for kind in calculator.kinds]
    course_panel(calculator, Patient({}, calculator.start, visits=[visit] * bool(calculator.markers), events=events))

    def server(input: Inputs, output: Outputs, session: Session) -> None:
        form = _Form(calculator, input, output)

        @render.ui
        def risks() -> Any:
            return _or_reason(lambda: risks_panel(calculator, form.patient(), form.horizon()))

        @render.ui
        def details() -> Any:
            def panels() -> Any:
                patient = form.patient()
                return ui.div(course_panel(calculator, patient), drivers_panel(calculator, patient, form.horizon()))

            return _or_reason(panels, is_shown=False)

    return App(page(calculator, about_panel(calculator)), server)


def _or_reason(panel: Callable[[], Any], *, is_shown: bool = True) -> Any:
    """An error must not reach Shiny, which would log it, and with it perhaps a patient's value."""
    try:
        return panel()
    except Exception as error:
        reason = str(error) if isinstance(error, PtmessError) else "The model cannot use these entries."
        return ui.p(reason, class_="far mt-3", role="alert") if is_shown else None


class _Form:
    """One visitor's entries. A visit or an event that is left blank counts for nothing."""

    def __init__(self, calculator: Calculator, input: Inputs, output: Outputs) -> None:
        self._calculator, self._input, self._output = calculator, input, output
        for i, field in enumerate(calculator.baseline):
            self._flag_if_far(field, f"value{i}")

        @reactive.effect
        @reactive.event(input.add_visit)
        def add_visit() -> None:
            ui.insert_ui(visit_form(calculator, input.add_visit(), self._entered("now")), "#visits")
            for i, field in enumerate(calculator.markers):
                self._flag_if_far(field, f"visit{input.add_visit()}_{i}")

        @reactive.effect
        @reactive.event(input.add_event)
        def add_event() -> None:
            ui.insert_ui(event_form(calculator, input.add_event(), self._entered("now")), "#events")

    def _flag_if_far(self, field: Field, id: str) -> None:
        @self._output(id=f"{id}_far")
        @render.text
        def flag() -> str:
            try:
                value = field.read(self._entered(id))
            except PtmessError as error:
                return str(error)
            return "Far outside that range. Check the value and its unit." * field.is_far(value)

    def _entered(self, id: str) -> str:
        return str(self._input[id]()).strip() if id in self._input else ""

    def _values(self, fields: list[Field], prefix: str) -> dict[str, Value]:
        return {x.name: x.read(self._entered(f"{prefix}{i}")) for i, x in enumerate(fields)}

    def _past_time(self, id: str, what: str, now: float) -> float:
        if (time := read_number(self._entered(id), f"Time of {what}")) is None:
            raise PtmessError(f"Give the time of {what}.")
        if time > now:
            raise PtmessError(f"The time of {what} is after the time now.")
        return time

    def horizon(self) -> float:
        horizon = read_number(self._entered("horizon"), "Look ahead")
        if horizon is None or horizon <= 0:
            raise PtmessError("Say how far to look ahead.")
        return horizon

    def patient(self) -> Patient:
        calculator = self._calculator
        now = read_number(self._entered("now"), "Time now") if calculator.has_states else calculator.start
        if now is None or now < calculator.start:
            raise PtmessError(f"Give the time now, from {calculator.start:g}.")
        dated = {event: f"happened{k}" for k, event in enumerate(calculator.dated)}
        happened = {x: self._past_time(id, calculator.label(x), now) for x, id in dated.items() if self._entered(id)}
        if any(time < 0 for time in happened.values()):
            raise PtmessError("An event's time counts from the start of follow-up, and cannot be negative.")
        visits, events = self._visits(now), self._events(now)
        patient = Patient(self._values(calculator.baseline, "value"), now, happened, visits, events)
        # Unknown is not average: in training, those with a gap may have fared differently.
        if calculator.baseline and set(patient.values.values()) == {None} and not (patient.visits or patient.events):
            raise PtmessError("Enter what is known of the patient.")
        return patient

    def _visits(self, now: float) -> list[tuple[float, dict[str, Value]]]:
        visits: list[tuple[float, dict[str, Value]]] = []
        for n in range(1, 1 + int(self._entered("add_visit") or 0)):
            values = self._values(self._calculator.markers, f"visit{n}_")
            if all(x is None for x in values.values()):
                continue
            time = self._past_time(f"visit{n}", f"visit {n}", now)
            visits.append((time, values))
            for field in self._calculator.markers:
                if len({x[field.name] for t, x in visits if t == time} - {None}) > 1:
                    raise PtmessError(f"{field.label} has two values at time {time:g}. Check the time of visit {n}.")
        return visits

    def _events(self, now: float) -> list[tuple[float, str]]:
        events = []
        for n in range(1, 1 + int(self._entered("add_event") or 0)):
            if kind := self._entered(f"event{n}_kind"):
                event = self._past_time(f"event{n}", f"event {n}", now), self._calculator.kinds[int(kind)]
                # The model would count the two as one.
                if event in events:
                    raise PtmessError(f"Event {n} repeats another at the same time. Give each its own time.")
                events.append(event)
        return events
