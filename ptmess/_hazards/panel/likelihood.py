"""The likelihood of a panel, as a function of the free parameters of its hazards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.observations import Panel, known_by, make_panel
from ptmess._hazards.panel.parameters import Parameters
from ptmess._hazards.panel.passes import Posterior, posterior
from ptmess._inference.cox.likelihood import relative_risk
from ptmess._process.cohort import Cohort
from ptmess._workers import Workers, blocks

Answer = TypeVar("Answer")

# A block's residuals stay in the processor's cache. Its size is fixed, so that threads do not change the sums.
_ROWS_PER_BLOCK = 512


def per_block(
    model: HazardModel,
    panel: Panel,
    features: Array,
    workers: Workers,
    reduce: Callable[[Posterior, slice], Answer],
    uniform: Array | None = None,
    *,
    forward_only: bool = False,
) -> list[Answer]:
    """What `reduce` keeps of each block's posterior. The panel must be on the model's grid."""

    def of_block(rows: slice) -> Answer:
        risk = relative_risk(model.coefficients @ features[:, rows])
        own = None if uniform is None else uniform[rows]
        block = posterior(panel.take(rows), model.baseline[:, 0], model.predictor, risk, own, forward_only=forward_only)
        return reduce(block, rows)

    return workers.map(of_block, blocks(len(panel), _ROWS_PER_BLOCK))


def log_likelihoods(model: HazardModel, panel: Panel, features: Array, workers: Workers) -> Array:
    """Per subject, of what was observed. An exact time counts with its density per interval of the grid."""
    return np.concatenate(per_block(model, panel, features, workers, lambda x, _: x.log_likelihood, forward_only=True))


def state_chances(model: HazardModel, seen: Cohort, time: Array, features: Array, workers: Workers) -> Array:
    """Shape (subjects, states): at each one's `time`, given what had been `seen` by then."""
    panel = known_by(make_panel(seen, model.process, model.grid), model.grid.read(time))
    return np.vstack(per_block(model, panel, features, workers, lambda x, _: x.last, forward_only=True))


@dataclass(frozen=True)
class PanelLikelihood:
    """The weighted log-likelihood at `beta`. Its `information` is the sum of the squares of the subjects' scores."""

    beta: Array
    value: float
    score: Array
    information: Array


def evaluate(parameters: Parameters, panel: Panel, features: Array, workers: Workers, beta: Array) -> PanelLikelihood:
    def sums(block: Posterior, rows: slice) -> tuple[float, Array, Array]:
        weight, scores = panel.weight[rows], parameters.natural_scores(block.residual, features[:, rows])
        total = weight @ scores
        scores *= np.sqrt(weight)[:, None]
        return float(weight @ block.log_likelihood), total, scores.T @ scores

    parts = per_block(parameters.model(beta), panel, features, workers, sums)
    value, score, squares = (np.sum(x, axis=0) for x in zip(*parts, strict=True))
    # Where far fewer events come than expected, the squares miss most of the curvature. The shortfall restores it.
    cells = np.arange(parameters.offset.size)
    squares[cells, cells] += np.maximum(-score[cells], 0)
    design = parameters.design
    return PanelLikelihood(beta, float(np.fmax(value, -np.inf)), design.T @ score, design.T @ squares @ design)


def subject_scores(parameters: Parameters, panel: Panel, features: Array, workers: Workers, beta: Array) -> Array:
    """Shape (subjects, parameters), without the weights."""

    def scores(block: Posterior, rows: slice) -> Array:
        return parameters.natural_scores(block.residual, features[:, rows]) @ parameters.design

    return np.vstack(per_block(parameters.model(beta), panel, features, workers, scores))
