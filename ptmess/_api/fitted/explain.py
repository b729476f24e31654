"""Fit.explain(): a background to compare with, and each subject's Shapley values against it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._api.fitted.predictor import Predictor
from ptmess._api.fitted.reading.measured import known_at
from ptmess._api.fitted.reading.new_data import subjects_at
from ptmess._arrays import Array, take
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.mixing import Mixer
from ptmess._data.study import read_weights
from ptmess._data.table.frame import Frame
from ptmess._data.visits.markers import ORIGIN
from ptmess._errors import PtmessError
from ptmess._inference.shapley import make_draws, shapley_values, spread_sample
from ptmess._learners.one_hot import learn_one_hot
from ptmess._process.origins import Origin
from ptmess._report.fitted.explanation import Explanation
from ptmess._workers import start_workers

# Fewer rows are some patients to be explained, and no population to compare them with.
_FEWEST_AS_BACKGROUND = 50
# Their mean is within a hundredth of a standard deviation, and costs no more than one subject does.
_MOST_BACKGROUND = 10_000


class _Background(NamedTuple):
    frame: Frame
    covariates: Covariates
    weight: Array
    description: str


def explain_rows(
    predictor: Predictor,
    frame: Frame,
    kind: str,
    times: Array | None,
    landmark: Origin | None,
    background_data: Any,
    seed: int,
    progress: bool,
) -> Explanation:
    design = predictor.record.design
    if not design.columns:
        raise PtmessError("The model has no covariates, so there is nothing to explain.")
    if not len(frame):
        raise PtmessError("There are no rows to explain.")
    predictions = predictor.outputs(design.apply_with_warning(frame), kind, times, landmark)
    background = _read_background(predictor, frame, background_data)
    mixer = Mixer(design, frame, background.frame)
    x = learn_one_hot(background.covariates).apply(background.covariates).T
    risk = predictor.outputs(background.covariates, "risk", None)
    draws = make_draws(x, risk.sum(axis=1), background.weight, len(design.sources), seed)

    def predict(covariates: Covariates, subject: int) -> Array:
        start = None if landmark is None else landmark.take(np.full(covariates.n_rows, subject))
        return predictor.outputs(covariates, kind, times, start)

    # Without a landmark, the background's predictions are the same for all subjects.
    has_origin = landmark is not None or bool(design.owners)
    common = None if has_origin else risk if times is None else predict(background.covariates, 0)
    everyone = np.arange(len(background.weight))

    def of_subject(subject: int) -> tuple[Array, Array]:
        def game(is_own: Array, rows: Array) -> Array:
            return predict(mixer.covariates(subject, is_own, rows), subject)

        others = game(np.zeros((len(design.sources), len(everyone)), bool), everyone) if common is None else common
        mean = np.average(others, axis=0, weights=background.weight)
        return shapley_values(game, draws, predictions[subject], others, mean), mean

    with start_workers(1, progress) as workers:
        values, means = map(np.array, zip(*workers.map(of_subject, range(len(frame)), "Explaining"), strict=True))
    labels, data = predictor.labels(kind, times, landmark), frame.only(design.sources).data
    prediction, mean = (pd.DataFrame(x, data.index, labels) for x in (predictions, means))
    return Explanation(prediction, mean, values, data, kind, background.description, landmark is not None)


def _read_background(predictor: Predictor, new: Frame, given: Any) -> _Background:
    """Markers are compared with those of others at the subjects' median landmark."""
    record = predictor.record
    time = None if record.markers is None else float(np.nan_to_num(new.series(ORIGIN).median()))
    if given is None and predictor.development is not None:
        study = predictor.development.study
        frame, weight, name = study.frame, study.cohort.weight, "training rows"
        if time is not None:
            is_followed = study.cohort.end > time
            is_followed &= study.cohort.entry <= time
            frame = known_at(record, frame, study.measurements, np.full(len(frame), time)).take(is_followed)
            weight, name = take(weight, is_followed), f"training subjects followed at {time:g}"
    else:
        frame, name = new, "rows explained"
        if given is not None:
            frame, name = (
                Frame(given) if time is None else subjects_at(predictor.record, given, time),
                "rows of the background",
            )
        kept, weight = ~frame.empty_rows(), None
        if record.weights_column in frame.position:
            weight = read_weights(record.weights_column, frame, kept)
            kept[kept.nonzero()] = weight > 0
            weight = weight[weight > 0]
        frame = frame.take(kept)
        if given is None and len(frame) < _FEWEST_AS_BACKGROUND:
            raise PtmessError(
                "A loaded or recalibrated model has no training rows to compare a subject with. Add background=, a "
                f"table of typical subjects, or explain at least {_FEWEST_AS_BACKGROUND} rows at once."
            )
    if not len(frame):
        raise PtmessError("The background has no rows.")
    covariates = record.design.apply(frame)
    description = f"the {len(frame):,} {name}{'' if weight is None else ', weighted'}"
    weight = np.ones(len(frame)) if weight is None else weight
    # An order that depends on what the rows hold, and not on where they stand.
    direction = np.random.default_rng(0).normal(size=len(covariates.values))
    rows = np.lexsort([weight, np.einsum("m,mi", direction, np.nan_to_num(covariates.values, nan=np.pi))])
    weight = weight[rows]
    if len(rows) > _MOST_BACKGROUND:
        rows, weight = rows[spread_sample(weight, _MOST_BACKGROUND)], np.ones(_MOST_BACKGROUND)
        description = f"a sample of {_MOST_BACKGROUND:,} of {description}"
    return _Background(Frame(frame.data.iloc[rows]), covariates.take(rows), weight, description)
