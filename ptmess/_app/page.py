"""The calculator's form. Inputs are named by position, and the user's text is only ever an element's content."""

from typing import Any

from shiny import ui

from ptmess._app.calculator import Calculator
from ptmess._app.fields import Field
from ptmess._data.table.columns import label

_STYLE = """
body { max-width: 76rem; margin: 0 auto; padding: 0.5rem; overflow-wrap: anywhere }
h1 { font-size: 1.7rem; margin: 0.8rem 0 } h2 { font-size: 1.2rem; margin-top: 1.2rem }
.fields { display: grid; grid-template-columns: repeat(auto-fill, minmax(9.5rem, 1fr)) }
.fields { gap: 0.7rem; align-items: start }
.fields .shiny-input-container { margin: 0; width: 100% } .fields label { margin-bottom: 0.1rem }
fieldset { border-top: 1px solid #ccc; margin: 0.7rem 0 }
legend { font-size: 1rem; font-weight: 600; padding-top: 0.4rem }
.hint { color: #595959; font-size: 0.85rem } .far { color: #a30000; font-size: 0.85rem; font-weight: 600 }
.risk { font-size: 1.6rem; font-weight: 700 } td, th { padding: 0.25rem 0.5rem } img { width: 100%; max-width: 38rem }
.number { text-align: right; white-space: nowrap } .recalculating { --_shiny-fade-opacity: 0.8 }
th { overflow-wrap: normal } td:first-child { min-width: 8rem }
"""


def page(calculator: Calculator, about: Any) -> Any:
    form = [ui.h2("The patient"), _grid(*(field_input(x, f"value{i}") for i, x in enumerate(calculator.baseline)))]
    if calculator.has_states:
        events = [
            _time(calculator, f"happened{k}", f"Time of {calculator.label(x)}") for k, x in enumerate(calculator.dated)
        ]
        hint = "Times count from the start of follow-up. Leave an event blank if it is known not to have happened."
        now = _time(calculator, "now", "Time now", label(calculator.start))
        form += [ui.h2("So far"), ui.p(hint, class_="hint"), _grid(now, *events)]
    if calculator.markers:
        form += [ui.h2("Measurements"), ui.div(id="visits"), ui.input_action_button("add_visit", "Add a visit")]
    if calculator.kinds:
        form += [ui.h2("Dated events"), ui.div(id="events"), ui.input_action_button("add_event", "Add an event")]
    results = [
        ui.h2("Risks"),
        _grid(_time(calculator, "horizon", "Look ahead", label(calculator.horizon))),
        ui.div(ui.output_ui("risks"), aria_live="polite"),
        ui.output_ui("details"),
        about,
    ]
    columns = ui.row(ui.div(*form, class_="col-md-5"), ui.div(*results, class_="col-md-7"))
    # An empty icon spares the request for one.
    head = ui.head_content(ui.tags.style(_STYLE), ui.tags.link(rel="icon", href="data:,"))
    return ui.page_fluid(head, ui.tags.main(ui.h1(calculator.title), columns), title=calculator.title, lang="en")


def field_input(field: Field, id: str) -> Any:
    """Every field starts as unknown, so that no value is used unless it was entered."""
    if field.typical.choices:
        choices = {str(i): field.show(x) for i, x in enumerate(field.typical.choices)}
        return ui.div(ui.input_select(id, field.label, {"": "unknown"} | choices))
    # A phone's keypad for decimals has no minus sign.
    is_amount = field.profile.kind in ("number", "duration") and field.profile.low >= 0
    control = _box(id, field.label, placeholder="unknown", inputmode="decimal" if is_amount else "text")
    hint = ui.div(f"{field.training_range} in training", class_="hint") if field.training_range else None
    return ui.div(control, hint, ui.output_text(f"{id}_far").add_class("far"))


def visit_form(calculator: Calculator, number: int, time: str) -> Any:
    markers = (field_input(x, f"visit{number}_{i}") for i, x in enumerate(calculator.markers))
    when = _time(calculator, f"visit{number}", "Time of the visit", time)
    return ui.tags.fieldset(ui.tags.legend(f"Visit {number}"), _grid(when, *markers))


def event_form(calculator: Calculator, number: int, time: str) -> Any:
    kinds = {"": "none"} | {str(k): calculator.label(x) for k, x in enumerate(calculator.kinds)}
    what = ui.input_select(f"event{number}_kind", "What happened", kinds)
    return ui.tags.fieldset(
        ui.tags.legend(f"Event {number}"), _grid(what, _time(calculator, f"event{number}", "Time", time))
    )


def _time(calculator: Calculator, id: str, text: str, value: str = "") -> Any:
    unit = f" ({calculator.time_unit})" if calculator.time_unit else ""
    return _box(id, text + unit, value, inputmode="decimal")


def _box(id: str, text: str, value: str = "", **attributes: str) -> Any:
    """A box for text, as a browser's box for numbers reads 1,5 as 15 and a slip as blank. It recalls no patient."""
    control: Any = ui.input_text(id, text, value)
    for child in control.children:
        if getattr(child, "name", "") == "input":
            child.attrs.update(autocomplete="off", **attributes)
    return control


def _grid(*controls: Any) -> Any:
    return ui.div(*controls, class_="fields")
