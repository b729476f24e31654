"""What the calculator says: risks in plain words, the course as a picture, the drivers, and the model's record."""

import base64
import io
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from shiny import ui

from ptmess._app.calculator import Calculator, Patient
from ptmess._plots.estimates import lines
from ptmess._plots.states import stacked
from ptmess._plots.time_axis import TimeAxis
from ptmess._process.merged_states import merge_states
from ptmess._report.fitted.summary import RECALIBRATED

# A clinician weighs no more than this many reasons.
_DRIVERS_SHOWN = 6
# The figure is drawn for a phone's width, and so stays legible there.
_FIGURE_INCHES, _DOTS_PER_INCH = (4.8, 3.1), 170


def risks_panel(calculator: Calculator, patient: Patient, horizon: float) -> Any:
    table, span = calculator.risks(patient, horizon), calculator.span(horizon)
    parts = []
    for event, row in table.iterrows():
        name = calculator.label(event)
        if event in calculator.past(patient):
            parts.append(ui.p(ui.strong(name), ": has happened."))
        elif np.isnan(row["estimate"]):
            known = f"its follow-up runs from {calculator.start:g} to {calculator.end:.4g}"
            parts.append(ui.p(ui.strong(name), f": the model cannot say, as {known}."))
        else:
            parts.append(
                ui.p(
                    ui.span(_percent(row["estimate"]), class_="risk"), " ", ui.strong(name), ui.br(), _words(row, span)
                )
            )
    unknown = [x.label for x in calculator.baseline if patient.values.get(x.name) is None]
    unknown += [x.label for x in calculator.markers if all(own.get(x.name) is None for _, own in patient.visits)]
    if unknown:
        parts.append(ui.p(f"Taken as unknown: {', '.join(unknown)}.", class_="hint"))
    return ui.div(*parts, class_="mt-3")


def _words(row: pd.Series, span: str) -> str:
    count, recurs = round(100 * row["estimate"]), not np.isnan(row.get("count", np.nan))
    many = "fewer than 1" if count < 1 else "nearly all" if count > 99 else f"about {count}"
    text = f"Of 100 patients like this one, {many} would have this{' at least once' * recurs} within {span}."
    if recurs:
        text += f" On average they would have it {row['count']:.1f} times."
    if not np.isnan(row.get("conf_low", np.nan)):
        text += f" The 95% limits are {_percent(row['conf_low'])} to {_percent(row['conf_high'])}."
    return text


def _percent(chance: float) -> str:
    return "<1%" if chance < 0.005 else ">99%" if chance > 0.995 else f"{chance:.0%}"


def course_panel(calculator: Calculator, patient: Patient) -> Any:
    predicted = calculator.course(patient).iloc[0]
    if predicted.count() <= predicted.index.levshape[0]:
        return None
    table = predicted.rename("estimate").rename_axis(["state", "time"]).reset_index()
    figure, unit = Figure(_FIGURE_INCHES), f" ({calculator.time_unit})" * bool(calculator.time_unit)
    ax = figure.add_subplot()
    if calculator.draws_states:
        final, axis = merge_states(None, calculator.record.process).final, TimeAxis(xlabel=f"Time from now{unit}")
        stacked(table.assign(group="all"), final=final, ax=ax, steps=False, axis=axis, labels=calculator.state_labels())
    else:
        named = table.assign(state=table["state"].map(calculator.label), event="")
        lines(named, x="time", x_label=f"Time from now{unit}", y_label="Risk", series="state", ax=ax)
    if legend := ax.get_legend():
        legend.set(loc="upper center", bbox_to_anchor=(0.5, -0.18), frame_on=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=_DOTS_PER_INCH, bbox_inches="tight")
    source = "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
    title = f"The chance of each {'state' if calculator.draws_states else 'event'} over time"
    return ui.div(ui.h2(title), ui.img(src=source, alt=f"{title}. The risks above give it at any one time."))


def drivers_panel(calculator: Calculator, patient: Patient, horizon: float) -> Any:
    drivers = calculator.drivers(patient, horizon)
    changes = pd.DataFrame([x.change for x in drivers]).drop(columns=list(calculator.past(patient)), errors="ignore")
    changes = changes.reset_index(drop=True).dropna(axis=1)
    if changes.empty:
        return None
    header = [ui.tags.th(calculator.label(x), class_="text-end", scope="col") for x in changes]
    rows = []
    for i in changes.abs().max(axis=1).nlargest(_DRIVERS_SHOWN).index:
        entry = ui.tags.td(
            f"{drivers[i].label}: {drivers[i].entered}", ui.div(f"against {drivers[i].usual}", class_="hint")
        )
        rows.append(
            ui.tags.tr(
                entry, *(ui.tags.td(f"{100 * x:+z.1f}".replace("+0.0", "0.0"), class_="number") for x in changes.loc[i])
            )
        )
    note = (
        "In points of risk, against a typical value with all else as entered. These are not the effects of changing it."
    )
    table = ui.tags.table(
        ui.tags.thead(ui.tags.tr(ui.tags.th("Entry", scope="col"), *header)), ui.tags.tbody(*rows), class_="table"
    )
    scrolling = ui.div(table, class_="table-responsive", tabindex="0")
    return ui.div(ui.h2("What drives these risks"), ui.p(note, class_="hint"), scrolling)


def about_panel(calculator: Calculator) -> Any:
    findings, items = calculator.record.findings, []
    for row in calculator.record.summary.tidy().itertuples():
        limits = "" if np.isnan(row.conf_low) else f" (95% limits {row.conf_low:.2f} to {row.conf_high:.2f})"
        items.append(
            ui.tags.li(f"{calculator.label(row.event)}: {row.n_event:,} cases; C {row.concordance:.2f}{limits}")
        )
    note = (
        "C was measured on patients who were held out of training. It is the chance that, of two patients, the one "
        "with the earlier event had the higher risk: 0.5 is a coin's toss. The model may do worse in other "
        "populations. Nothing that you enter is stored."
    )
    learned = f"It learned from {findings.n_rows:,} patients."
    for other in (x for x in findings.notes if x.kind in RECALIBRATED.values()):
        learned += f" Its risks were recalibrated to a cohort of {other.n_rows:,}. The figures below are from training."
    return ui.div(ui.h2("About the model"), ui.p(learned), ui.tags.ul(*items), ui.p(note, class_="hint"))
