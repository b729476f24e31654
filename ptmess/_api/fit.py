"""fit() and load(): the two ways to a Fit."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from ptmess._api.fitted.model import Fit
from ptmess._api.fitted.predictor import Development
from ptmess._data.study import Study, read_study
from ptmess._data.visits.events import refuse_events_after_rivals
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.origins import Rows, learning_rows
from ptmess._data.visits.split_rows import with_measurements
from ptmess._learners.known_rows import NEW, Sketch, row_keys
from ptmess._model import HeldOut, read_settings, train
from ptmess._process.terminal import find_process
from ptmess._report.fitted.summary import summarise
from ptmess._storage.archive import read_record
from ptmess._storage.record import Record
from ptmess._workers import start_workers


def fit(
    formula: str,
    data: Any,
    *,
    method: Any = "hybrid",
    encoding: str | None = None,
    terminal: Any = "auto",
    weights: Any = None,
    id: str | None = None,
    n_trees: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> Fit:
    """Fit one model for all the events in an R formula.

    Parameters
    ----------
    formula : str
        One ``Surv(time, status)`` or ``Surv(entry, time, status)`` per event, joined by ``+``; then ``~`` and the
        covariates, where ``.`` stands for all other columns. ``cluster(id)`` keeps related rows together. With a
        table of events, ``First(kind)`` and ``Recur(kind)`` are outcomes too. An event that is seen only at visits is
        ``Surv(left, right, type = 'interval2')``, with ``entry =`` for delayed entry.
    data : DataFrame or Longitudinal
        One row per subject, or the repeated measurements of :func:`longitudinal`. polars and pyarrow tables work
        too. Rows with missing covariates are kept, and a row that lacks one outcome still serves the others.
    method : {"hybrid", "forest", "cox", "paper", "paper-independent"} or scikit-learn regressor
        ``"hybrid"`` blends a forest, boosting, additive and linear models and a Gaussian process; ``"forest"`` is its
        forest alone. The paper's methods are scikit-learn random forests, one for all events or one for each.
        ``"cox"`` is the model of :func:`coxph`, with its splines, strata and offsets.
    encoding : {"expected", "paper"}, optional
        See :func:`encode`. The default is ``"paper"`` for the paper's methods, and otherwise ``"expected"``.
    terminal : "auto", list or dict
        Which events rule out others, as death does relapse. ``"auto"`` reads it from the data. A list names the
        events that rule out all others, and a dict maps each to those that it rules out. Any other event only
        censors. This changes probabilities, not risk scores.
    weights : str or array of shape (rows,), optional
        Sampling weights. Their scale changes nothing, and weight 0 leaves a row out.
    id : str, optional
        The column that names the subject, where each has several ``Surv(start, stop, status)`` rows. A covariate that
        changes between them is a marker, measured at each start. Results have a row per subject.
    n_trees : int, optional
        The trees in the forest: by default 64 in the hybrid, and otherwise 200. Under 2,000 rows the built-in forest
        is grown up to three times.
    random_state : int
        The seed. With one seed, the same rows give the same result, whatever their order and `n_jobs`.
    n_jobs : int
        The number of threads; -1 is one per core.
    progress : bool
        Whether a fit that takes over two seconds shows a progress bar.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import ptmess
    >>> colon = ptmess.datasets.load_colon()
    >>> fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ .", colon)
    >>> fit.terminal
    {'death': ['recur']}
    >>> fit.predict(colon[:3], type="incidence", times=[365, 1826]).shape
    (3, 4)
    """
    settings = read_settings(method, encoding, n_trees, random_state)
    study = with_measurements(read_study(formula, data, weights, id=id, takes_intervals=True))
    rows = learning_rows(study, settings.seed, as_regression=settings.entry.takes_model_matrix)
    if rows.markers is None:
        study = study.with_repeats_clustered(rows.covariates)
        rows = rows._replace(cohort=study.cohort)
    process = find_process(terminal, study.events, study.cohort)
    if study.cohort.interval_censored:
        study = study.under(process)
        rows = rows._replace(cohort=study.cohort)
    refuse_events_after_rivals(study.cohort, study.formula.survs, process, study.frame)
    with start_workers(n_jobs, progress) as workers:
        trained = train(rows.covariates, rows.cohort, process, settings, workers)
        findings = summarise(study, rows, process, trained, workers)
    development = _development(study, rows, trained.held_out)
    record = Record(
        formula=study.formula.source,
        weights_column=weights if isinstance(weights, str) else None,
        id_column=_id_column(study, data),
        settings=settings,
        codings=study.codings,
        design=rows.design,
        terminal={event: tuple(others) for event, others in process.terminal.items()},
        model=trained.model,
        findings=findings,
        sketches={"training": Sketch.of(development.keys)},
        markers=rows.markers,
    )
    return Fit(record, development, n_jobs)


def _id_column(study: Study, data: Any) -> str | None:
    if isinstance(data, Longitudinal):
        return data._keys[0]
    return None if study.subject_names is None else str(study.subject_names.name)


def _development(study: Study, rows: Rows, held_out: HeldOut) -> Development:
    """What a fit keeps of its training data, with a row per subject."""
    markers, stack = rows.markers, rows.cohort.stack
    if markers is None or stack is None or study.measurements is None:
        study = replace(study, frame=study.frame.only(rows.design.columns), measurements=None)
        return Development(study, held_out, row_keys(rows.covariates, study.cohort))
    # The time of entry may serve as a landmark.
    entries = [name for surv in study.formula.survs for name in surv.entry_columns()]
    frame = study.frame.only(dict.fromkeys(x for x in (*rows.design.sources, *entries) if x not in markers.names))
    measurements = study.measurements.only(markers.names)
    study = replace(study, frame=frame, measurements=measurements)
    subjects = np.arange(len(frame))
    at_entry = rows.design.apply(markers.at(frame, measurements, subjects, study.cohort.entry))
    # Any of a subject's origins tells its folds. One without any may still share a cluster with others.
    row_of_unit = np.full(study.cohort.unit.max() + 1, NEW)
    row_of_unit[study.cohort.unit[stack.subject]] = np.arange(len(stack.subject))
    row = row_of_unit[study.cohort.unit]
    held_out = held_out.take(row)
    held_out.position[row == NEW] = NEW
    return Development(study, held_out, row_keys(at_entry, study.cohort))


def load(path: str | PathLike[str], *, n_jobs: int | None = -1) -> Fit:
    """Open a model that :meth:`Fit.save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or path
        The file.
    n_jobs : int
        The number of threads for predictions.

    Returns
    -------
    Fit
        It has no training rows, so the methods that would use them ask for data.

    Examples
    --------
    >>> import pathlib, tempfile, ptmess
    >>> fit = ptmess.fit("Surv(dtime, death) ~ age + nodes", ptmess.datasets.load_colon())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(pathlib.Path(folder, "colon.ptmess"))
    ...     loaded = ptmess.load(pathlib.Path(folder, "colon.ptmess"))
    >>> str(loaded.summary()) == str(fit.summary())
    True
    """
    return Fit(read_record(path), None, n_jobs)
