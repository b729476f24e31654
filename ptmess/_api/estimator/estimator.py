"""The model as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import RegressorTags
from sklearn.utils.validation import check_is_fitted

from ptmess._api.estimator.curves import curve_functions
from ptmess._api.estimator.outcomes import left_side, read_outcomes
from ptmess._api.fit import fit
from ptmess._arrays import Array
from ptmess._data.design.design import Design
from ptmess._data.study import read_study
from ptmess._data.table.columns import fold, match_levels
from ptmess._data.table.frame import Frame
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._errors import PtmessError, listing, require_choice
from ptmess._formula.syntax import quote_name
from ptmess._validation.concordance import Pairs

# A level that no training row has is rare. More new values than this share of a test fold point to another coding.
_RARE_SHARE = 0.1
_FORMULA_ADVICE = (
    "PTMESS writes the formula itself. To leave a column out, drop it from X; to keep one, name it in keep=[...]. "
    "Give y a time and a boolean status for each event, or a categorical status for competing causes."
)


class PTMESS(BaseEstimator):
    """The model of :func:`fit`, for ``Pipeline``, ``GridSearchCV`` and the other tools of scikit-learn.

    `X` is a DataFrame, which may hold factors and missing values, or an array. `y` is one of:

    - scikit-survival's structured array of (status, time), or one with such a pair of fields for each event;
    - a DataFrame or array with the columns time, status, time, status, ..., in the order of ``Surv()``.

    Rows match by position. Each event takes the name of its status. Competing causes are a status of 0 (censored), 1,
    2, ... in a structured array, or a categorical status in a DataFrame, and take the names of its values.

    Parameters
    ----------
    method, encoding, terminal, n_trees, random_state, n_jobs
        As for :func:`fit`.
    keep : list of str, or True for all
        Columns of `X` that are known at baseline, though they look as if they leak the outcome. An array's columns
        are x1, x2, ...

    Attributes
    ----------
    fit_ : Fit
        The fitted model, with its summary, probabilities and explanations.
    unique_times_ : array of shape (times,)
        The distinct times in `y`.

    Examples
    --------
    >>> import ptmess
    >>> from sklearn.model_selection import cross_val_score
    >>> colon = ptmess.datasets.load_colon()
    >>> y = colon[["rtime", "recur", "dtime", "death"]]
    >>> bool(cross_val_score(ptmess.PTMESS(), colon.drop(columns=y.columns), y).mean() > 0.6)
    True
    """

    def __init__(
        self,
        method: Any = "hybrid",
        *,
        encoding: str | None = None,
        terminal: Any = "auto",
        n_trees: int | None = None,
        random_state: int = 0,
        n_jobs: int | None = -1,
        keep: Any = None,
    ) -> None:
        self.method = method
        self.encoding = encoding
        self.terminal = terminal
        self.n_trees = n_trees
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.keep = keep

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the model. `sample_weight` and `groups` are ``weights=`` and ``cluster()`` of :func:`fit`."""
        covariates, (pairs, outcomes) = _covariates(X), read_outcomes(y)
        if shared := [name for name in outcomes if name in covariates]:
            raise PtmessError(f"X and y both have {listing(shared)}. An outcome cannot be a covariate: drop it from X.")
        if len(covariates) != len(outcomes) or (groups is not None and len(groups) != len(outcomes)):
            raise PtmessError(f"X has {len(covariates):,} rows. y, and groups if given, must have as many.")
        data = pd.concat([outcomes.set_axis(covariates.index), covariates], axis=1)
        terms = [".", *map(quote_name, _kept(self.keep, covariates))]
        if groups is not None:
            data = data.assign(**{"(groups)": np.asarray(groups)})
            terms.append("cluster(`(groups)`)")
        weights = None if sample_weight is None else np.asarray(sample_weight)
        options = {name: value for name, value in self.get_params(deep=False).items() if name != "keep"}
        formula = f"{left_side(pairs)} ~ {' + '.join(terms)}"
        try:
            self.fit_ = fit(formula, data, weights=weights, progress=False, **options)
        except PtmessError as error:
            if "Surv(" in str(error):
                error.add_note(_FORMULA_ADVICE)
            raise
        self._pairs, self._names = pairs, covariates.columns.tolist()
        events = self.fit_._predictor.needs_training("predict(new)").study.events
        self.unique_times_ = np.unique(np.concatenate([event.time[event.known] for event in events.values()]))
        self.n_features_in_ = len(self._names)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.array(self._names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any) -> Array:
        """Risk scores, higher for an earlier event: shape (rows,) for one event, and otherwise (rows, events)."""
        check_is_fitted(self)
        risk = self.fit_.predict(_covariates(X, self._names)).to_numpy(copy=True)
        return risk[:, 0] if risk.shape[1] == 1 else risk

    def predict_survival_function(self, X: Any, return_array: bool = False, *, event: str | None = None) -> Array:
        """The curves of ``fit_.predict(type="survival")``: neither the event nor one that rules it out has happened.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, covariates)
            The covariates.
        return_array : bool
            Whether to give the values at `unique_times_` in place of functions.
        event : str, optional
            Which event, if there are several.

        Returns
        -------
        array of shape (rows,) or (rows, times)
            For each row a function of time, with the `x` and `y` of scikit-survival's ``StepFunction``. Past the last
            follow-up it gives NaN.

        Examples
        --------
        >>> import ptmess
        >>> colon = ptmess.datasets.load_colon()
        >>> X, y = colon[["age", "nodes"]], colon[["dtime", "death"]]
        >>> curves = ptmess.PTMESS().fit(X, y).predict_survival_function(X[:2])
        >>> curves[0]([365, 1826]).shape
        (2,)
        """
        return self._curves(X, self._event(event), return_array, is_hazard=False)

    def predict_cumulative_hazard_function(
        self, X: Any, return_array: bool = False, *, event: str | None = None
    ) -> Array:
        """Minus the logarithm of :meth:`predict_survival_function`, for an event that no other rules out."""
        event = self._event(event)
        if rivals := [name for name, ruled_out in self.fit_.terminal.items() if event in ruled_out]:
            raise PtmessError(
                f"{event!r} is ruled out by {listing(rivals)}, so its survival curve does not give its own hazard. "
                "For its probability, use fit_.predict(X, type='incidence', times=...)."
            )
        return self._curves(X, event, return_array, is_hazard=True)

    def _event(self, event: str | None) -> str:
        check_is_fitted(self)
        events = tuple(self.fit_._record.events)
        if event is None and len(events) > 1:
            raise PtmessError(f"The model has the events {listing(events)}. Choose one with event=.")
        name = events[0] if event is None else str(event)
        require_choice("event", name, events)
        return name

    def _curves(self, X: Any, event: str, return_array: bool, *, is_hazard: bool) -> Array:
        curves = curve_functions(self.fit_, _covariates(X, self._names), event, self.unique_times_, is_hazard=is_hazard)
        return np.array([curve.y for curve in curves]) if return_array else curves

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's C, averaged over the events that have comparable pairs.

        A rare level that the training rows lacked counts as missing, so that every fold of a search has a score.
        """
        check_is_fitted(self)
        covariates = _without_rare_levels(_covariates(X, self._names), self.fit_._record.design)
        risk, (pairs, outcomes) = self.predict(covariates), read_outcomes(y, self._pairs)
        codings = self.fit_._record.codings
        if outcomes.shape != (len(risk), 2 * len(codings)):
            raise PtmessError(f"y must have {len(risk):,} rows and {len(codings)} pairs of time and status.")
        by_status = {pair.status: pair for pair in pairs}
        if set(by_status) == {pair.status for pair in self._pairs}:
            pairs = [by_status[pair.status] for pair in self._pairs]
        weights = None if sample_weight is None else np.asarray(sample_weight)
        study = read_study(f"{left_side(pairs)} ~ 1", outcomes, weights, codings)
        risk = risk.reshape(len(risk), -1)
        scored = zip(study.events.values(), risk[study.kept].T, strict=True)
        return float(pd.Series([Pairs(outcomes).concordance(own).estimate for outcomes, own in scored]).mean())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        # scikit-learn's inspection tools take only regressors and classifiers.
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags


def _kept(keep: Any, covariates: pd.DataFrame) -> list[str]:
    if keep is None or isinstance(keep, bool):
        return covariates.columns.tolist() if keep else []
    names = [str(name) for name in (keep if pd.api.types.is_list_like(keep) else [keep])]
    Frame(covariates).require(names)
    return names


def _covariates(X: Any, names: list[str] | None = None) -> pd.DataFrame:
    """A frame with text names. An array's columns take `names`, or else x1, x2, ..."""
    if isinstance(X, Longitudinal):
        if names is None and X.markers:
            raise PtmessError(
                f"PTMESS uses every column, and cannot use the markers {listing(X.markers)}. Pass the covariates of "
                "X.subjects, or use ptmess.fit."
            )
        Frame(X).require(names or [])
        X = X.subjects.drop(columns=[key for key in X._keys if key not in (names or [])])
    if hasattr(X, "columns"):
        frame = Frame(X)
        table = frame.data.set_axis(frame.names, axis=1)
        by_position = names is not None and names == [f"x{j + 1}" for j in range(table.shape[1])]
        return table.set_axis(names, axis=1) if by_position and not set(names or []) & set(frame.names) else table
    values = X.toarray() if hasattr(X, "toarray") else np.asarray(X)
    if values.ndim != 2 or (names is not None and values.shape[1] != len(names)):
        raise PtmessError(f"X must have shape (rows, {len(names) if names else 'covariates'}), not {values.shape}.")
    return pd.DataFrame(values, columns=names or [f"x{j + 1}" for j in range(values.shape[1])])


def _without_rare_levels(covariates: pd.DataFrame, design: Design) -> pd.DataFrame:
    """The table with rare unknown levels made missing. Another spelling of a known level stays, to be refused."""
    frame, masked = Frame(covariates), covariates.copy(deep=False)
    for node, known in zip(design.variables, design.levels, strict=True):
        if known is None:
            continue
        column = frame.column(node.text, keep_text=True)
        codes, unknown = match_levels(column, known)
        is_unknown = np.isnan(codes) & ~np.isnan(column.values)
        is_rare = 0 < is_unknown.sum() <= max(1, _RARE_SHARE * len(frame))
        if is_rare and set(map(fold, known)).isdisjoint(map(fold, unknown)):
            masked[node.text] = covariates[node.text].mask(is_unknown)
    return masked
