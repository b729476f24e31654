"""compare(): methods cross-validated on shared folds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from ptmess._api.by_group import Groups, Predicted
from ptmess._api.censoring import Censoring, read_censoring
from ptmess._api.cross_validation import FoldResult, Query, Task, as_of, run_fold
from ptmess._api.landmarks import Window, default_horizon, default_landmarks, per_window, read_windows
from ptmess._api.scoring import NO_LANDMARK, default_times, interval_notes, next_event_notes, scored_events
from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.history import read_landmark
from ptmess._data.landmark_cohort import LandmarkCohort, landmark_columns, read_landmark_cohort
from ptmess._data.study import Study, read_study
from ptmess._data.subjects import refuse_gaps, refuse_intervals
from ptmess._data.visits.origins import Rows, learning_rows
from ptmess._data.visits.split_rows import with_measurements
from ptmess._errors import PtmessError, listing, require_choice, require_count
from ptmess._formula.formula import parse
from ptmess._learners.methods import METHODS
from ptmess._learners.row_order import canonical_order, reordered, restored
from ptmess._learners.sampling import draw_folds
from ptmess._model import Settings, read_settings
from ptmess._process.origins import Origin
from ptmess._process.process import Process
from ptmess._process.terminal import find_process
from ptmess._report.accuracy.comparison import Comparison
from ptmess._report.accuracy.groups import GroupScores
from ptmess._report.accuracy.targets import Target, merged_notes
from ptmess._validation.concordance import Pairs
from ptmess._validation.scored import ScoredEvent
from ptmess._workers import progress_bar, run_jobs

_RISK_ONLY = ("rsf", "ipcw")
# A repeat, a fold, and which subjects are in that fold.
_Tests = list[tuple[int, int, Array]]


class _Scoring(NamedTuple):
    """How all methods are scored from one landmark, or from none."""

    times: Array | None
    cohort: LandmarkCohort | None
    weighting: Censoring
    notes: list[str]

    @property
    def start(self) -> Origin | None:
        return None if self.cohort is None else self.cohort.start


def compare(
    formula: str,
    data: Any,
    *,
    methods: Any = ("hybrid", "cox"),
    folds: Any = 5,
    repeats: int = 1,
    reference: str | None = None,
    times: Any = None,
    landmark: Any = None,
    history: Any = None,
    horizon: Any = None,
    terminal: Any = "auto",
    weights: Any = None,
    id: str | None = None,
    censoring: str = "auto",
    n_trees: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> Comparison:
    """Cross-validate several methods on the same folds.

    Curves, scores, bins and levels are learned inside each training fold. The folds run through joblib: inside
    ``joblib.parallel_config(backend="dask")`` or ``parallel_config(n_jobs=8)`` they run side by side, on one thread
    each and with the same results.

    Parameters
    ----------
    formula, data
        As for :func:`fit`. With repeated measurements the folds take whole subjects, and ``"cox"`` is a Cox model of
        the last values. Predictions are then always from landmarks: by default, round numbers near the 10th, 30th
        and 50th percentiles of the event times, with a horizon near the median time from them to the later events.
    methods : list or dict
        Any `method` of :func:`fit`, such as ``"cox"``; ``"rsf"``, scikit-survival's random
        survival forest; and ``"ipcw"``, a forest that classifies "event by the median event time". A dict, or a
        (name, method) pair in the list, gives a method a name. To give it covariates of its own, write it as
        ``{"method": "cox", "formula": "~ age + stage"}``. It keeps the outcomes and the cluster() of `formula`.
    folds : int, str or array of shape (rows,)
        How many folds to draw, of whole clusters and stratified by the rarest event; or each row's fold, as a
        column name or an array. Where many rows are repeated, each copy joins the fold of the first. With a
        column of centres this is internal-external validation: see :meth:`Comparison.by_fold`.
    repeats : int
        How often to draw the folds.
    reference : str, optional
        The method that differences are taken from. The default is the first.
    times : array of shape (times,), optional
        Also give the mean Brier score at these times, for all methods but ``"rsf"`` and ``"ipcw"``. If an event is
        seen only at visits, there is C alone, without times or a landmark.
    landmark, history, horizon : optional
        Compare predictions from one landmark or several, as in :meth:`Fit.evaluate`, whose default `times` then apply.
        Each method is fitted once per fold, to all follow-up, and scored at every landmark.
        ``"rsf"`` and ``"ipcw"`` cannot be updated. `.` leaves out columns named here.
    censoring : "auto", "marginal" or formula
        The weights of the Brier score, as in :meth:`Fit.evaluate`. All methods share them.
    terminal, weights, id, n_trees, random_state, n_jobs, progress
        As for :func:`fit`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import ptmess
    >>> data = ptmess.datasets.simulate_synthetic(1000)
    >>> table = ptmess.compare("Surv(t1, d1) + Surv(t2, d2) ~ .", data, methods=["cox", "hybrid"]).tidy()
    >>> table.query("event == 'mean'")["estimate"].round(1).tolist()
    [0.5, 0.8]
    """
    settings, formulas = _read_methods(methods, n_trees, random_state)
    reference = next(iter(settings)) if reference is None else reference
    require_choice("reference", reference, settings)
    study = read_study(formula, data, weights, id=id, takes_intervals=True)
    if landmark is not None:
        refuse_intervals(study.cohort, "Scoring from a landmark", NO_LANDMARK)
    if times is not None or horizon is not None:
        refuse_intervals(study.cohort, "The Brier score", "Leave out times= and horizon=, to compare by C.")
    named = [*([folds] if isinstance(folds, str) else []), *landmark_columns(landmark, history)]
    study = with_measurements(replace(study, reserved=(*study.reserved, *named)))
    refuse_gaps(study.cohort)
    has_markers = _has_markers(study)
    seed = settings[reference].seed
    if study.cohort.recurrent and any(each.entry.takes_model_matrix for each in settings.values()):
        raise PtmessError(
            "'cox', which is one of the default methods, takes no Recur(). Name others, as in "
            "methods=['hybrid', 'forest'], or compare on First() of the event."
        )
    kinds = {each.entry.takes_model_matrix for each in settings.values()}
    as_written = learning_rows(study, seed, as_regression=True) if True in kinds else None
    is_regression = bool(study.formula.offsets) and all(kinds)
    rows = as_written if as_written and is_regression else learning_rows(study, seed, as_regression=False)
    if has_markers:
        covariates = rows.design.apply(as_of(rows, study, study.cohort.entry))
    else:
        study, covariates = study.with_repeats_clustered(rows.covariates), rows.covariates
    notes = [*study.notes(), *next_event_notes(study.cohort), *interval_notes(study.cohort)]
    if has_markers and landmark is None:
        landmark = default_landmarks(study.events)
        horizon = default_horizon(study.events, landmark) if times is None and horizon is None else horizon
        notes.append(f"Landmarks, chosen from the event times: {listing(landmark.tolist())}. Set them with landmark=.")
    windows = read_windows(landmark, times, horizon)
    for each in settings.values():
        if windows[0].landmark is not None and each.method_name in _RISK_ONLY:
            raise PtmessError(f"{each.method_name!r} gives no probabilities, so none from a landmark. Leave it out.")
        each.entry.check(study.cohort)
    process = find_process(terminal, study.events, study.cohort)
    study = study.under(process)
    scorings, left_out = per_window(windows, lambda x: _read_scoring(x, history, censoring, study, rows, process))
    queries = [Query(x.times, x.start) for x in scorings.values() if x.times is not None]
    splits, groups = _read_folds(folds, repeats, study, covariates, seed)
    tests = [(repeat, fold, split == fold) for repeat, split in enumerate(splits) for fold in range(split.max() + 1)]

    for event, outcomes in study.events.items():
        if any(not outcomes.known[~test].any() for *_, test in tests):
            raise PtmessError(f"The outcome {event!r} is known in one fold only. Use other folds, or drop this event.")

    task = Task(study if has_markers else covariates, study.cohort, process, queries)
    regression = replace(task, data=as_written.covariates) if as_written and not has_markers else task
    tasks = {name: regression if x.entry.takes_model_matrix else task for name, x in settings.items()}
    for name, right in formulas.items():
        own = read_study(_whole_formula(right, study), data, weights, id=id, takes_intervals=True)
        tasks[name] = _own_task(task, with_measurements(replace(own, reserved=study.reserved)), settings[name])
        notes.append(f"Formula of {name}: {right}")
    shares_cores = joblib.effective_n_jobs(None) > 1
    jobs = [
        joblib.delayed(run_fold)(tasks[name], test, x, n_jobs, shares_cores=shares_cores)
        for name, x in settings.items()
        for *_, test in tests
    ]
    done = progress_bar(iterable=run_jobs(jobs), total=len(jobs), desc="Folds", disable=not progress)
    answers = list(done)
    results = {name: answers[i * len(tests) : (i + 1) * len(tests)] for i, name in enumerate(settings)}

    table, brier, own_notes, predicted = [], {}, {}, []
    curves: dict[str, dict[Target, ScoredEvent]] = {name: {} for name in settings}
    for query, (label, scoring) in enumerate(scorings.items()):
        pooled = {name: _pooled(task, query, scoring.cohort, tests, results[name]) for name in settings}
        keys = {} if label is None else {"landmark": label}
        for name in settings:
            table += [keys | {"method": name} | row for row in _fold_rows(task, tests, results[name], pooled[name])]
            risk, scored = _pooled_risk(tests, results[name]), pooled[name][0] if pooled[name] else {}
            predicted.append((name, Predicted(study.events, risk, scored, scoring.weighting, label)))
        own_notes[label] = list(scoring.notes)
        if scoring.times is not None:
            pooled, weighted_by = _with_shared_censoring(pooled, scoring.weighting)
            brier[label] = {name: np.array([_brier(x, pooled[name]) for x in study.events]) for name in settings}
            own_notes[label].append(f"brier is the mean Brier score, at times {listing(scoring.times.tolist(), 10)}.")
            own_notes[label] += weighted_by
            for name in filter(pooled.get, settings):
                curves[name] |= {Target(event, label): x for event, x in pooled[name][0].items()}
    notes += [*merged_notes(own_notes), *left_out]
    notes += dict.fromkeys(note for each in settings.values() for note in each.entry.notes(study.cohort))
    per_fold = pd.DataFrame(table)
    per_fold["fold"] = [groups.labels[k] for k in per_fold["fold"]]
    if isinstance(folds, str):
        notes.append(f"Each {folds} is left out in turn. by_fold() has each one's size, accuracy and calibration.")
    sizes = np.ones(1) if isinstance(folds, Real) else np.bincount(splits[0])
    return Comparison(per_fold, reference, brier, notes, curves, partial(_by_fold, predicted, groups), sizes)


def _has_markers(study: Study) -> bool:
    return bool(study.used_markers() or study.cohort.recurrent) or any(x.table_event for x in study.formula.survs)


def _whole_formula(right: Any, study: Study) -> str:
    """A method's covariates, with the outcomes and the clusters that all share."""
    shared = study.formula
    if not isinstance(right, str) or not right.lstrip().startswith("~") or parse(f"{shared.left} {right}").cluster:
        raise PtmessError(
            f"A method's formula has only covariates, as in '~ age + stage', not {right!r}. The outcomes and any "
            "cluster() belong in the first formula."
        )
    return f"{shared.left} {right}" + f" + cluster({shared.cluster})" * bool(shared.cluster)


def _own_task(shared: Task, study: Study, settings: Settings) -> Task:
    """For a method with a formula of its own, which `study` was read with."""
    settings.entry.check(study.cohort)
    study = replace(study, cohort=replace(study.cohort, cluster=shared.cohort.cluster)).under(shared.process)
    if not _has_markers(study):
        rows = learning_rows(study, settings.seed, as_regression=settings.entry.takes_model_matrix)
        return replace(shared, data=rows.covariates, cohort=study.cohort)
    if isinstance(shared.data, Covariates):
        raise PtmessError(f"A method uses the markers {listing(study.used_markers())}. Add them to the first formula.")
    return replace(shared, data=study, cohort=study.cohort)


def _by_fold(predicted: list[tuple[str, Predicted]], groups: Groups) -> GroupScores:
    table = pd.concat([x.by(groups).assign(method=name) for name, x in predicted])
    notes = groups.notes() if any(x.scored for _, x in predicted) else ["For calibration, give compare() times=."]
    return GroupScores(table, groups.name, groups.labels, [f"Each {groups.name} is predicted from the others.", *notes])


def _pooled_risk(tests: _Tests, results: list[FoldResult]) -> Array | None:
    """The out-of-fold risk scores (events, rows) of the first repeat, if there are any."""
    if results[0].risk is None:
        return None
    risk = np.empty((len(results[0].risk), len(tests[0][2])))
    for (repeat, _, test), result in zip(tests, results, strict=True):
        if repeat == 0:
            risk[:, test] = result.risk
    return risk


def _read_scoring(window: Window, history: Any, censoring: Any, study: Study, rows: Rows, process: Process) -> _Scoring:
    if study.cohort.recurrent:
        at = read_landmark(window.landmark, study.frame, np.array([np.inf]))
        study = replace(study, cohort=study.cohort.after(at))
    cohort = read_landmark_cohort(window.landmark, history, study, process, window.times)
    if rows.markers is None or cohort is None:
        weighting = read_censoring(censoring, study).offered_design(rows.design, rows.covariates, ())
    else:
        frame, markers = as_of(rows, study, cohort.start.time), rows.markers.names
        weighting = read_censoring(censoring, replace(study, frame=frame), markers)
        weighting = weighting.offered_design(rows.design, rows.design.apply(frame), markers)
    if cohort is None:
        return _Scoring(window.times, None, weighting, [])
    times = default_times(study.events, cohort) if window.times is None else window.times
    blank = np.zeros((len(study.cohort), len(times)))
    notes = scored_events(study.events, process, dict.fromkeys(study.events, (times, blank)), cohort)[1]
    notes.append(f"C is for the incidence predicted from the landmark to {times.max():g}, on the events in between.")
    return _Scoring(times, cohort, weighting, notes)


def _fold_rows(
    task: Task, tests: _Tests, results: list[FoldResult], pooled: list[dict[str, ScoredEvent]]
) -> Iterator[dict[str, Any]]:
    """One method's C, per fold and event."""
    for (repeat, fold, test), result in zip(tests, results, strict=True):
        if result.risk is None:
            concordance = _updated_concordance(task.process, pooled[repeat], test)
        else:
            ranked = zip(task.cohort.events.values(), result.risk, strict=True)
            concordance = np.array([Pairs(x.take(test)).concordance(risk).estimate for x, risk in ranked])
        for event, c in zip(task.cohort.events, concordance, strict=True):
            yield {"repeat": repeat + 1, "fold": fold, "event": event, "estimate": c, "fit_time": result.fit_time}


def _read_methods(methods: Any, n_trees: int | None, random_state: int) -> tuple[dict[str, Settings], dict[str, Any]]:
    """Each method by its name, and the formulas of those that have one."""
    settings: dict[str, Settings] = {}
    formulas = {}
    listed = (
        methods
        if isinstance(methods, Iterable) and not isinstance(methods, str) and not hasattr(methods, "fit")
        else [methods]
    )
    for item in methods.items() if isinstance(methods, Mapping) else listed:
        name, method = item if isinstance(item, tuple) and len(item) == 2 else (None, item)
        options = method if isinstance(method, Mapping) else {"method": method}
        for option in options:
            require_choice("Each key of a method", option, ("method", "formula"))
        method = options.get("method", "hybrid")
        if isinstance(method, str):
            require_choice("Each method", method, METHODS)
        each = read_settings(method, None, n_trees, random_state, comparators_too=True)
        name = each.method_name if name is None else str(name)
        if name in settings:
            raise PtmessError(f"Two methods are named {name!r}. Name them with a dict: methods={{'a': ..., 'b': ...}}.")
        settings[name] = each
        if "formula" in options:
            formulas[name] = options["formula"]
    if not settings:
        raise PtmessError("methods is empty. Give one or more, as in methods=['hybrid', 'cox'].")
    return settings, formulas


def _read_folds(
    folds: Any, repeats: int, study: Study, covariates: Covariates, seed: int
) -> tuple[list[Array], Groups]:
    """For each repeat, each row's fold; and the first repeat's folds with their names."""
    repeats = require_count("repeats", repeats, 1)
    if isinstance(folds, Real):
        folds = require_count("folds", folds, 2)
        order = canonical_order(covariates, study.cohort)
        cohort = reordered(study.cohort, order)
        splits = [draw_folds(cohort, folds, np.random.default_rng([seed, repeat])) for repeat in range(repeats)]
        if splits[0].n_folds < folds:
            raise PtmessError(f"folds is {folds}, but there are only {splits[0].n_folds} rows or clusters.")
        drawn = [restored(split.fold, order) for split in splits]
        return drawn, Groups("fold", drawn[0], list(range(1, folds + 1)))
    if not isinstance(folds, str) and not (hasattr(folds, "__len__") and all(map(pd.api.types.is_scalar, folds))):
        raise PtmessError(
            f"folds must be a whole number, a column name or one label per row, not {type(folds).__name__}."
        )
    given = study.frame.series(folds) if isinstance(folds, str) else study.aligned(folds, "folds")
    fold, labels = pd.factorize(pd.Series(given), sort=True) if given.ndim == 1 else (np.zeros(0), [])
    if len(labels) < 2 or (fold < 0).any() or repeats > 1:
        raise PtmessError("Folds of your own need one label for every row, two or more different ones, and repeats=1.")
    cluster = study.cohort.cluster
    if cluster is not None and study.n_repeats:
        _, first_copy = np.unique(cluster, return_index=True)
        fold, kept = pd.factorize(fold[first_copy][cluster], sort=True)
        labels = labels[kept]
        if len(labels) < 2:
            raise PtmessError("These folds only repeat each other's rows. Drop the repeated rows, or use other folds.")
    if cluster is not None and len(np.unique(cluster * len(labels) + fold)) > cluster.max() + 1:
        raise PtmessError("These folds split a cluster, which would leak its outcomes. Keep each cluster in one fold.")
    return [fold], Groups(folds if isinstance(folds, str) else "fold", fold, list(labels))


def _pooled(
    task: Task, query: int, cohort: LandmarkCohort | None, tests: _Tests, results: list[FoldResult]
) -> list[dict[str, ScoredEvent]]:
    """Per repeat, the out-of-fold incidences beside their outcomes; none if the method gave none."""
    if not results[0].incidence:
        return []
    events = (task.cohort if cohort is None else task.cohort.after(cohort.start.time)).events
    times = task.queries[query].times
    pooled = np.empty((tests[-1][0] + 1, len(task.cohort), len(events), len(times)))
    for (repeat, _, test), result in zip(tests, results, strict=True):
        pooled[repeat, test] = result.incidence[query]
    per_repeat = [{event: (times, each[:, k]) for k, event in enumerate(events)} for each in pooled]
    return [scored_events(events, task.process, incidence, cohort)[0] for incidence in per_repeat]


def _with_shared_censoring(
    pooled: dict[str, list[dict[str, ScoredEvent]]], weighting: Censoring
) -> tuple[dict[str, list[dict[str, ScoredEvent]]], list[str]]:
    """One model of censoring per event, which sees every method's predictions from the first repeat."""
    predictions = {f"{name}'s predicted": repeats[0] for name, repeats in pooled.items() if repeats}
    if not predictions:
        return pooled, []
    shared, notes = weighting.apply(next(iter(predictions.values())), predictions)

    def weighted(event: str, scored: ScoredEvent) -> ScoredEvent:
        return replace(shared[event], incidence=scored.among(shared[event].rows).incidence)

    return {
        name: [{event: weighted(event, x) for event, x in each.items()} for each in repeats]
        for name, repeats in pooled.items()
    }, notes


def _brier(event: str, repeats: list[dict[str, ScoredEvent]]) -> float:
    """The Brier score, averaged over times and repeats."""
    scored = [each[event] for each in repeats if event in each]
    scores = [x.horizon(time).brier(x.predicted(k)).estimate for x in scored for k, time in enumerate(x.times)]
    return float(np.mean(scores)) if scores else np.nan


def _updated_concordance(process: Process, scored: dict[str, ScoredEvent], test: Array) -> Array:
    """Per event, C from the landmark in one fold."""
    concordance = np.full(len(process.events), np.nan)
    for event, x in scored.items():
        if (x.rows & test).any():
            _, outcomes, risk = replace(x, times=x.times[-1:], incidence=x.incidence[:, -1:]).among(test).ranking()
            concordance[process.events.index(event)] = Pairs(outcomes).concordance(risk).estimate
    return concordance
