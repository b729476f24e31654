"""fit() and load(): the two ways to a Fit."""

from dataclasses import replace
from os import PathLike
from typing import Any

from ptmess._api.fitted.model import Fit
from ptmess._api.fitted.predictor import Development
from ptmess._data.study import read_study
from ptmess._learners.known_rows import Sketch, row_keys
from ptmess._model import read_settings, train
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
    n_trees: int = 200,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> Fit:
    """Fit one model for all the events in an R formula.

    Parameters
    ----------
    formula : str
        One ``Surv(time, status)`` or ``Surv(entry, time, status)`` per event, joined by ``+``; then ``~`` and the
        covariates, where ``.`` stands for all other columns. ``cluster(id)`` keeps related rows together.
    data : DataFrame
        One row per subject. polars and pyarrow tables work too. Rows with missing covariates are kept, and a row
        that lacks one outcome still serves the others.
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
        The column that names the subject, where each has several ``Surv(start, stop, status)`` rows. They are joined
        into one, so covariates must not change between them, and results have a row per subject.
    n_trees : int
        The trees in the paper's forest or the built-in one. Under 2,000 rows the latter is grown up to six times.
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
    study = read_study(formula, data, weights, id=id).per_subject()
    design, covariates = study.for_regression() if settings.entry.takes_model_matrix else study.for_learning()
    study = study.with_repeats_clustered(covariates)
    process = find_process(terminal, study.events)
    with start_workers(n_jobs, progress) as workers:
        trained = train(covariates, study.cohort, process, settings, workers)
        findings = summarise(study, design, covariates, process, trained, workers)
    keys = row_keys(covariates, study.cohort)
    record = Record(
        formula=study.formula.source,
        weights_column=weights if isinstance(weights, str) else None,
        id_column=None if study.subject_names is None else str(study.subject_names.name),
        settings=settings,
        codings=study.codings,
        design=design,
        terminal={event: tuple(others) for event, others in process.terminal.items()},
        model=trained.model,
        findings=findings,
        sketches={"training": Sketch.of(keys)},
    )
    study = replace(study, frame=study.frame.only(design.columns))
    return Fit(record, Development(study, trained.held_out, keys), n_jobs)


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
