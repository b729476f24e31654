"""The posterior mode of a panel's hazards, with as much smoothing as the data favour."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.likelihood import PanelLikelihood, evaluate, subject_scores
from ptmess._hazards.panel.observations import Panel
from ptmess._hazards.panel.parameters import Parameters, make_parameters
from ptmess._hazards.terms import Term, TermMaker
from ptmess._inference.newton import Maximum, NoMaximum, maximise
from ptmess._process.cohort import Cohort
from ptmess._workers import ONE_THREAD, Workers, one_blas_thread

# A step that promises less moves no estimate by a twentieth of its standard error.
FINE = 1e-3
# A larger cohort starts from the estimate on a sample of about this size, which is a step or two from its own.
_ROWS_TO_START = 5000
# The smoothing has settled once its change would gain less than this, in log-likelihood.
_SETTLED, _MOST_ROUNDS, _STEPS_OF_SMOOTHING = 0.5, 6, 4
# The quadratic approximation is trusted this far, in log hazard.
_LARGEST_STEP = 3.0
# For derivatives, in standard errors of a parameter: far above rounding error, and far below any curvature.
_STEP = 1e-4


@dataclass(frozen=True)
class PanelFit:
    """`variance` is that of Laplace's approximation to the posterior of `beta`."""

    panel: Panel
    features: Array
    parameters: Parameters
    beta: Array
    variance: Array
    log_likelihood: float

    @cached_property
    def model(self) -> HazardModel:
        return self.model_at(self.beta)

    @property
    def term_positions(self) -> tuple[Array, ...]:
        return self.parameters.term_positions

    def model_at(self, beta: Array) -> HazardModel:
        return self.parameters.model(beta)

    def error_root(self, cohort: Cohort, workers: Workers = ONE_THREAD) -> Array:
        """A matrix that, times its transpose, is the variance of the parameters: robust under weights or clusters.

        The robust one has a column per cluster, and then the prior's part, which allows for the bias of smoothing.
        """
        if not cohort.needs_robust_variance:
            return np.linalg.cholesky(self.variance)
        scores = subject_scores(self.parameters, self.panel, self.features, workers, self.beta)
        influence = self.panel.weight[:, None] * scores @ self.variance
        per_unit = np.array([np.bincount(cohort.unit, x) for x in influence.T])
        return np.hstack([per_unit, self.variance / np.sqrt(self.parameters.prior_variance)])

    def with_gradients(self, quantity: Callable[[HazardModel], Array]) -> tuple[Array, Array]:
        """For the delta method: a quantity of the model and, along one more axis, its derivative in each parameter."""
        values, steps = quantity(self.model), _STEP * np.sqrt(np.diag(self.variance))
        changes = [quantity(self.model_at(self.beta + step)) - values for step in np.diag(steps)]
        return values, np.stack(changes, axis=-1) / steps


def fit_panel(
    panel: Panel,
    features: Array,
    terms_of: Callable[[int, TermMaker], list[Term]],
    workers: Workers,
    *,
    tolerance: float = FINE,
    start: PanelFit | None = None,
    is_pilot: bool = False,
) -> PanelFit:
    """`terms_of` gives each event's terms. The baselines may `start` from those of another fit to the same panel.

    A fit that `is_pilot` only serves as a start, so in a large cohort it stops at the sample.
    """
    parameters = make_parameters(panel, len(features), terms_of)
    beta = np.zeros(len(parameters.fixed))
    with one_blas_thread():
        if start is not None:
            n_shared = len(beta) - sum(map(len, parameters.term_positions))
            beta[:n_shared] = start.beta[:n_shared]
            parameters = replace(parameters, smoothing=start.parameters.smoothing)
        if len(panel) > 2 * _ROWS_TO_START:
            rows = slice(None, None, len(panel) // _ROWS_TO_START)
            rough = _mode(parameters, panel.take(rows), features[:, rows], beta, _SETTLED, workers)
            if is_pilot:
                return replace(rough, panel=panel, features=features)
            parameters, beta = rough.parameters, rough.beta
        return _mode(parameters, panel, features, beta, tolerance, workers)


def fit_baselines(panel: Panel, workers: Workers = ONE_THREAD, *, is_pilot: bool = False) -> PanelFit:
    return fit_panel(panel, np.empty((0, len(panel))), lambda *_: [], workers, is_pilot=is_pilot)


def _mode(
    parameters: Parameters, panel: Panel, features: Array, beta: Array, tolerance: float, workers: Workers
) -> PanelFit:
    """Newton's method, in turn with the smoothing, which is chosen on the likelihood's quadratic approximation."""
    at = partial(evaluate, parameters, panel, features, workers)
    current, zeros = at(beta), np.zeros(len(beta))
    if not np.isfinite(current.value):
        raise PtmessError(
            "Some subject's events cannot have happened in any order that the model allows. Check for events that "
            "rule each other out in one subject, or say which do with terminal=."
        )

    def step(_: Array, curvature: Array, slope: Array) -> Array:
        whole = np.linalg.solve(curvature, slope)
        of_baselines, of_slopes = np.split(parameters.design @ whole, [parameters.offset.size])
        of_risks = of_slopes.reshape(parameters.template.coefficients.shape) @ features
        reach = max(np.abs(of_baselines).max(), np.abs(of_risks).max())
        return whole * _LARGEST_STEP / max(reach, _LARGEST_STEP)

    def climb(start: PanelLikelihood, tolerance: float) -> Maximum[PanelLikelihood]:
        try:
            return maximise(at, start, zeros, 1 / parameters.prior_variance, tolerance, step)
        except NoMaximum as failure:
            return _by_secants(at, at(failure.beta), 1 / parameters.prior_variance)

    for _ in range(_MOST_ROUNDS):
        current = climb(current, 4 * _SETTLED).likelihood
        parameters, gain = _resmoothed(parameters, current)
        if gain < _SETTLED:
            break
    maximum = climb(current, tolerance)
    return PanelFit(panel, features, parameters, maximum.beta, maximum.variance, maximum.likelihood.value)


def _by_secants(
    at: Callable[[Array], PanelLikelihood], start: PanelLikelihood, precision: Array
) -> Maximum[PanelLikelihood]:
    """With few cases per term, the squared scores are too rough a curvature for Newton's steps. BFGS learns it."""
    from scipy.optimize import minimize

    root = np.linalg.inv(np.linalg.cholesky(start.information + np.diag(precision)))

    def loss(move: Array) -> tuple[float, Array]:
        here = at(start.beta + move @ root)
        return precision @ here.beta**2 / 2 - here.value, root @ (precision * here.beta - here.score)

    with np.errstate(all="ignore"):
        found = minimize(loss, np.zeros(len(root)), jac=True, method="BFGS", options={"gtol": FINE})
    if not found.jac @ found.jac / 2 < FINE:
        raise NoMaximum(start.beta)
    final = at(start.beta + found.x @ root)
    return Maximum(final.beta, final, final.information + np.diag(precision), np.nan)


def _resmoothed(parameters: Parameters, at: PanelLikelihood) -> tuple[Parameters, float]:
    """With what the mode's move is worth, in log-likelihood."""
    pull, modes = at.score + at.information @ at.beta, []
    for _ in range(_STEPS_OF_SMOOTHING):
        variance = np.linalg.inv(at.information + np.diag(1 / parameters.prior_variance))
        modes.append(variance @ pull)
        parameters = parameters.resmoothed(modes[-1], np.diag(variance))
    move = modes[-1] - modes[0]
    return parameters, float(move @ at.information @ move / 2)
