"""The free parameters of a panel's hazards, and their priors.

An event's log baseline is a curve, to which each earlier event adds one. A curve is a level, trends in time and in its
logarithm (Gompertz's and Weibull's hazards), and cosines. Cosine j has the prior variance  rough / j^2 + smooth / j^4,
which are those of a random walk and of its integral. The data set these two for each curve.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.observations import Panel
from ptmess._hazards.terms import Term, TermMaker, prior_basis

# Prior standard deviations of a curve's level and trends: for an event, and for what an earlier one adds.
_OF_EVENT, _OF_HISTORY = (3.0, 1.0, 1.0), (2.0, 0.3, 0.3)
# An earlier event's effect changes slowly.
_COSINES_OF_HISTORY = 6
# For two earlier events together, beyond each alone; and for an instant, around its neighbours' hazard.
_SD_OF_INTERACTION, _SD_OF_INSTANT = 1.0, 3.0
# The rough and the smooth variance that are expected of a curve. They weigh as much as this many cosines.
_USUAL_VARIANCES, _USUAL_WEIGHT = np.array([0.1, 0.3]) ** 2, 0.5
# Intervals say less than exact times of when a hazard ratio changes, so periods are fewer and fuller.
_CASES_PER_PERIOD, _MOST_PERIODS = 100, 3


@dataclass(frozen=True)
class Parameters:
    """The natural parameters are  mean + design @ beta:  the log baselines (intervals, transitions) less their
    `offset`, and then the slopes (periods, transitions, features). The `template` is the rest of the model.

    beta is normal around 0, with the variances  fixed + smoothing @ shapes.  `term_positions` has, per event, where its
    terms' coefficients stand in beta, less their prior means, if no term varies between periods.
    """

    template: HazardModel
    offset: Array
    period: Array
    mean: Array
    design: Array
    fixed: Array
    shapes: Array
    smoothing: Array
    term_positions: tuple[Array, ...]

    @property
    def prior_variance(self) -> Array:
        return self.fixed + self.smoothing @ self.shapes

    def model(self, beta: Array) -> HazardModel:
        log_baseline, slopes = np.split(self.mean + self.design @ beta, [self.offset.size])
        baseline = np.exp(self.offset + log_baseline.reshape(self.offset.shape))
        coefficients = slopes.reshape(self.template.coefficients.shape)
        return replace(self.template, baseline=baseline[:, None], coefficients=coefficients)

    def natural_scores(self, residual: Array, features: Array) -> Array:
        """Shape (subjects, natural parameters)."""
        per_period = np.add.reduceat(residual, np.unique(self.period, return_index=True)[1], axis=1)
        of_slopes = per_period[..., None] * features.T[:, None, None]
        return np.hstack([x.reshape(len(residual), x[:1].size) for x in (residual, of_slopes)])

    def resmoothed(self, beta: Array, variance: Array) -> "Parameters":
        """Fellner and Schall's step up the marginal likelihood, from the posterior's mode and variances."""
        prior = self.prior_variance
        shares = self.smoothing[:, None] * self.shapes / prior
        squares, freedom = self.smoothing * (shares @ (beta**2 / prior)), shares @ (1 - variance / prior)
        usual = np.resize(_USUAL_VARIANCES, len(squares))
        return replace(self, smoothing=(squares + _USUAL_WEIGHT * usual) / (freedom + _USUAL_WEIGHT))


def make_parameters(panel: Panel, n_features: int, terms_of: Callable[[int, TermMaker], list[Term]]) -> Parameters:
    process, grid = panel.process, panel.grid
    origin, event, _, _ = np.array(process.transitions).T
    parents = [int(np.bitwise_or.reduce(origin[event == k])) for k in range(len(process.events))]
    terms = [terms_of(k, TermMaker(process, x, n_features)) for k, x in enumerate(parents)]
    varies = any(term.prior.between_periods for own in terms for term in own)
    period = _periods(panel, _MOST_PERIODS if varies else 1)

    curves = list(_curves(panel, parents))
    n_slopes = (period[-1] + 1) * len(event) * n_features
    columns = [np.pad(x, ((0, n_slopes), (0, 0))) for x, _, _ in curves]
    fixed, mean, positions = [x for _, x, _ in curves], np.zeros(len(columns[0])), []
    for k, own in enumerate(terms):
        own_mean, own_columns = _of_terms(own, process.index(origin), event == k, period, len(mean))
        sd = np.abs(own_columns).max(axis=0)
        positions.append(sum(map(len, fixed)) + np.arange(len(sd)))
        mean += own_mean
        columns.append(own_columns / sd)
        fixed.append(sd**2)
    shapes, starts = np.zeros((len(curves), 2, sum(map(len, fixed)))), np.cumsum([0, *map(len, fixed)])
    for shape, start, (_, _, frequency) in zip(shapes, starts, curves, strict=False):
        shape[:, start : start + len(frequency)] = divide(1.0, frequency ** np.array([[2.0], [4.0]]))

    template = HazardModel(
        process=process,
        grid=grid,
        baseline=np.zeros((len(grid), 1, len(event))),
        predictor=period[:, None] * len(event) + np.arange(len(event)),
        coefficients=np.zeros(((period[-1] + 1) * len(event), n_features)),
        cuts=np.empty(0),
        duration_effects=np.zeros((1, len(event))),
        same_day=np.zeros((2, len(event))),
        parents=np.array(parents, np.int64),
        last_times=_last_times(panel),
        windows=np.zeros(len(parents)),
    )
    return Parameters(
        template,
        _crude_log_hazards(panel)[:, event],
        period,
        mean,
        np.hstack(columns),
        np.concatenate(fixed),
        shapes.reshape(2 * len(curves), -1),
        np.tile(_USUAL_VARIANCES, len(curves)),
        tuple(positions),
    )


def _curves(panel: Panel, parents: list[int]) -> Iterator[tuple[Array, Array, Array]]:
    """Each curve's columns (intervals * transitions, parameters), fixed variances, and frequencies (0 if no cosine)."""
    process, grid = panel.process, panel.grid
    origin, event, _, _ = np.array(process.transitions).T
    middle = np.maximum((grid.edges[1:] + grid.edges[:-1]) / 2, grid.edges[grid.edges > 0][0] / 2)
    trends = [divide(x - x.mean(), x.std()) for x in (np.log(middle), middle)]
    place, everywhere = (np.arange(len(grid)) + 0.5) / len(grid), np.ones(len(grid))

    def curve(applies: Array, sd: tuple[float, ...], n_cosines: int, others: list[tuple[Array, float]]) -> tuple:
        frequency = np.arange(1, n_cosines + 1)
        in_time = [everywhere, *trends, *np.cos(np.pi * frequency[:, None] * place)]
        columns = np.array([*(np.outer(x, applies) for x in in_time), *(x * applies for x, _ in others)])
        fixed = np.array([*sd, *0 * frequency, *(x for _, x in others)]) ** 2
        return columns.reshape(len(columns), -1).T, fixed, np.pad(frequency, (len(sd), len(others)))

    for k, earlier in enumerate(parents):
        instants = [(np.outer(x, event == k), _SD_OF_INSTANT) for x in np.eye(len(grid))[grid.event == k]]
        several = [x for x in origin[event == k].tolist() if x.bit_count() > 1]
        interactions = [(np.outer(everywhere, origin == x), _SD_OF_INTERACTION) for x in several]
        yield curve(event == k, _OF_EVENT, len(grid) - 1, instants + interactions)
        for bit in (bit for bit in process.bits if earlier & bit):
            yield curve((event == k) & (origin & bit > 0), _OF_HISTORY, _COSINES_OF_HISTORY, [])


def _of_terms(terms: list[Term], state: Array, is_own: Array, period: Array, n_natural: int) -> tuple[Array, Array]:
    """The natural parameters at the terms' prior means, and their change with each free standard normal value."""
    if not terms:
        return np.zeros(n_natural), np.zeros((n_natural, 0))
    mean, basis = prior_basis(terms, period[-1] + 1)
    coefficients = np.dstack([np.broadcast_to(mean, basis.shape[:2]), basis])
    shift = np.array([term.effect.shift[0, state, 0] * is_own for term in terms])
    slopes = np.array([term.effect.slopes[0, state] * is_own[:, None] for term in terms])
    parts = np.einsum("gtj,te->gej", coefficients[period], shift), np.einsum("ptj,tef->pefj", coefficients, slopes)
    natural = np.vstack([x.reshape(-1, coefficients.shape[2]) for x in parts])
    return natural[:, 0], natural[:, 1:]


def _periods(panel: Panel, most: int) -> Array:
    """Each interval's period. The intervals hold about equal numbers of cases already."""
    n_periods = np.clip(np.isfinite(panel.upper).sum(axis=1).min() // _CASES_PER_PERIOD, 1, most)
    return np.arange(len(panel.grid)) * n_periods // len(panel.grid)


def _crude_log_hazards(panel: Panel) -> Array:
    """Shape (intervals, events): a constant hazard, with each event at its midpoint. -inf in another's instant."""
    grid, is_seen = panel.grid, np.isfinite(panel.upper)
    entry, stop = (
        np.interp(x, np.arange(len(grid) + 1), grid.edges)
        for x in (panel.entry, np.where(is_seen, (panel.lower + panel.upper) / 2, panel.lower))
    )
    span = grid.edges[-1] - grid.edges[0]
    rate = (is_seen @ panel.weight + 0.5) / (np.maximum(stop - entry, 0) @ panel.weight + span)
    length = np.where(grid.is_instant, span / len(grid), np.diff(grid.edges))
    can_happen = ~grid.is_instant[:, None] | (grid.event[:, None] == np.arange(len(rate)))
    return np.where(can_happen, np.log(np.outer(length, rate)), -np.inf)


def _last_times(panel: Panel) -> Array:
    """Per event, the last time at which anyone was checked for it."""
    last = np.where(np.isfinite(panel.upper), panel.upper, panel.lower).max(axis=1)
    return np.interp(last, np.arange(len(panel.grid) + 1), panel.grid.edges)
