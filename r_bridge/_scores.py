"""ptmess.score against riskRegression::Score."""

from collections.abc import Iterator

import pandas as pd

import ptmess
from ptmess._history.competing import with_rivals
from ptmess._history.terminal import state_space
from ptmess._input.study import read_study
from r_bridge._quantities import Case, as_table, largest_difference, run_in_r
from r_bridge._session import RBridgeError

_TOLERANCE = 1e-8
# riskRegression approximates the influence of the censoring curve; ptmess differentiates it exactly.
_RELATIVE_TOLERANCE = 0.01


def score_differences(
    case: Case, incidence: pd.DataFrame, fine: pd.DataFrame
) -> Iterator[tuple[str, str, float, float]]:
    """Rows of event, quantity, largest difference and tolerance. Times ascend; `fine` has many, for the integral."""
    study = read_study(case.formula, case.data, case.weights)
    terminal = state_space(case.terminal, study.events)
    scores = ptmess.score(case.formula, case.data, incidence, terminal=terminal.terminal)
    table = scores.tidy()
    integrals = ptmess.score(case.formula, case.data, fine, terminal=terminal.terminal).integrated_brier().tidy()
    for event in study.events:
        outcomes = with_rivals(event, study.events, terminal).with_ties_merged()
        if outcomes.needs_robust_variance or outcomes.entry is not None:
            raise RBridgeError("With weights, clusters, entry or a missing terminal outcome, leave times= out.")
        if incidence[event].columns.max() >= outcomes.risk_sets.times[-1]:
            raise RBridgeError(
                f"riskRegression needs times before the last follow-up, {outcomes.risk_sets.times[-1]:g}."
            )
        predicted = incidence[event][outcomes.known]
        theirs = run_in_r(event, "score", as_table(outcomes), predicted, predicted.columns.to_frame(name="time"))
        ours = {
            name: table[(table["event"] == event) & (table["metric"] == name.lower())]
            for name in ("AUC", "Brier", "IPA")
        }
        for name, rows in ours.items():
            yield event, name, largest_difference(rows["estimate"].to_numpy(), theirs[event, name]), _TOLERANCE
            if (errors := theirs.get((event, f"{name} std_error"))) is not None:
                ratio = rows["std_error"].to_numpy() / errors
                yield (
                    event,
                    f"{name} std_error, relative",
                    largest_difference(ratio, errors / errors),
                    _RELATIVE_TOLERANCE,
                )
        predicted = fine[event][outcomes.known]
        theirs = run_in_r(event, "integral", as_table(outcomes), predicted, predicted.columns.to_frame(name="time"))
        last = integrals.loc[integrals["event"] == event, "estimate"].to_numpy()[-1:]
        yield event, "integrated Brier", largest_difference(last, theirs[event, "integrated Brier"]), _TOLERANCE
