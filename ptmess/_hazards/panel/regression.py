"""Proportional hazards per transition, for inference on events that are seen only at visits."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.fitting import PanelFit, fit_panel
from ptmess._hazards.panel.likelihood import log_likelihoods
from ptmess._hazards.panel.observations import Panel, make_panel
from ptmess._hazards.terms import Term, TermMaker
from ptmess._inference.cox.regression import ALIASED, UNBOUNDED, Coefficients, find_aliases, independent_columns
from ptmess._process.cohort import Cohort
from ptmess._process.process import EVENT_FREE, Process
from ptmess._workers import ONE_THREAD, Workers

# So many standard errors further from 0, a normal log-likelihood loses 4.5, and that of a lone event still 2.
# If it loses less than this, only the prior bounds the coefficient.
_FURTHER, _LEAST_LOSS = 3.0, 1.0
# Per standard deviation. A larger standard error is the prior's, and a move of that size upsets the other parameters.
_LARGEST_ERROR = 2.0


def with_own_rivals(event: str, process: Process) -> Process:
    """The event and those that rule it out: all that bears on its hazard while it can still happen."""
    return process.only(x for x in process.events if x == event or x in process.rivals(event))


def first_transition(event: str, process: Process) -> int:
    """The position of the transition in which the event comes before any other."""
    return [(x.origin, process.events[x.event]) for x in process.transitions].index((EVENT_FREE, event))


@dataclass(frozen=True)
class PanelRegression:
    """The features of the fit are  whitening @ (columns - centre):  uncorrelated, so that one prior suits any columns.

    `independent` lists the columns that are not aliased, and `aliases` spells the others in them.
    """

    fitted: PanelFit
    cohort: Cohort
    centre: Array
    whitening: Array
    independent: Array
    aliases: Array

    @property
    def slopes(self) -> Array:
        """The log hazard ratios, (transitions, columns); 0 for an aliased column."""
        return self.fitted.model.coefficients @ self.whitening

    def model_around(self, centre: Array) -> HazardModel:
        """Its features are the transitions' linear predictors, less their values at this centre."""
        model, shift = self.fitted.model, self.slopes @ (centre - self.centre)
        return replace(model, baseline=model.baseline * np.exp(shift), coefficients=np.eye(len(shift)))

    @cached_property
    def _root(self) -> Array:
        return self.fitted.error_root(self.cohort)

    def _log_likelihood(self, beta: Array) -> float:
        panel, features = self.fitted.panel, self.fitted.features
        return float(panel.weight @ log_likelihoods(self.fitted.model_at(beta), panel, features, ONE_THREAD))

    def coefficients(self, transition: int) -> Coefficients:
        transitions, n_free = self.fitted.panel.process.transitions, len(self.independent)
        event = transitions[transition].event
        n_earlier = sum(x.event == event for x in transitions[:transition])
        own = self.fitted.term_positions[event][n_earlier * n_free :][:n_free]
        to_columns = self.whitening[:, self.independent].T
        model_variance = to_columns @ self.fitted.variance[np.ix_(own, own)] @ to_columns.T
        beta, root = self.slopes[transition, self.independent], to_columns @ self._root[own]
        # The other parameters follow each coefficient, as they would in its profile likelihood.
        reach = np.copysign(_FURTHER, beta) / np.sqrt(np.diag(model_variance))
        moves = reach[:, None] * to_columns @ self.fitted.variance[own]
        at_mode, *further = map(self._log_likelihood, [self.fitted.beta, *(self.fitted.beta + moves)])
        # A large gain comes from hazards beyond the passes' limit, and is no sign of a flat likelihood.
        is_flat = np.abs(at_mode - np.array(further)) < _LEAST_LOSS
        is_vague = np.diag(model_variance) > _LARGEST_ERROR**2 * np.sum(to_columns**2, axis=1)
        flaws = np.full(len(self.centre), ALIASED, object)
        flaws[self.independent] = np.where(is_flat | is_vague, UNBOUNDED, "")
        is_robust = self.cohort.needs_robust_variance
        return _PanelCoefficients(self.independent, beta, model_variance, flaws, self.aliases, root, is_robust)


@dataclass(frozen=True)
class _PanelCoefficients(Coefficients):
    root: Array
    has_design: bool

    @cached_property
    def variance(self) -> Array:
        return self.root @ self.root.T

    @property
    def is_robust(self) -> bool:
        return self.has_design


def regress_panel(
    cohort: Cohort, process: Process, columns: Array, workers: Workers, panel: Panel | None = None, prior: str = "flat"
) -> PanelRegression:
    """`columns` is (columns, rows), and each transition has its own coefficient for each."""
    centre = columns.mean(axis=1)
    centred = columns - centre[:, None]
    covariance = centred @ centred.T / len(cohort)
    scale = np.where(np.ptp(columns, axis=1) > 0, np.diag(covariance), 0)
    independent = independent_columns(covariance, scale)
    whitening = np.zeros((len(independent), len(columns)))
    whitening[:, independent] = np.linalg.inv(np.linalg.cholesky(covariance[np.ix_(independent, independent)]))

    def terms_of(k: int, maker: TermMaker) -> list[Term]:
        origins = (np.equal(process.states, x.origin) for x in process.transitions if x.event == k)
        return [maker.of_feature(j, prior, origin) for origin in origins for j in range(len(independent))]

    fitted = fit_panel(panel or make_panel(cohort, process), whitening @ centred, terms_of, workers)
    aliases = find_aliases(covariance * (scale > 0), scale, independent)
    return PanelRegression(fitted, cohort, centre, whitening, independent, aliases)
