"""The model as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ptmess._api.fit import fit
from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import parse
from ptmess._formula.syntax import quote_name
from ptmess._input.columns import fold, match_levels
from ptmess._input.design import Design
from ptmess._input.frame import Frame
from ptmess._input.study import read_study
from ptmess._report.summary import concordance_table

# A level that no training row has is rare. More new values than this share of a test fold point to another coding.
_RARE_SHARE = 0.1


class PTMESS(BaseEstimator):
    """The model of :func:`fit`, for ``Pipeline``, ``GridSearchCV`` and ``cross_val_score``.

    `X` is a DataFrame, which may hold factors and missing values, or an array. `y` is one of:

    - scikit-survival's structured array of (status, time), or one with such a pair of fields for each event;
    - a DataFrame or array with the columns time, status, time, status, ..., in the order of ``Surv()``.

    Rows match by position. Each event takes the name of its status.

    Parameters
    ----------
    method, encoding, terminal, n_trees, random_state, n_jobs
        As for :func:`fit`.

    Attributes
    ----------
    fit_ : Fit
        The fitted model, with its summary, probabilities and explanations.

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
        n_trees: int = 200,
        random_state: int = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.method = method
        self.encoding = encoding
        self.terminal = terminal
        self.n_trees = n_trees
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the model. `sample_weight` and `groups` are ``weights=`` and ``cluster()`` of :func:`fit`."""
        covariates, (left, outcomes) = _covariates(X), _outcomes(y)
        if shared := [name for name in outcomes if name in covariates]:
            raise PtmessError(f"X and y both have {listing(shared)}. An outcome cannot be a covariate: drop it from X.")
        if len(covariates) != len(outcomes) or (groups is not None and len(groups) != len(outcomes)):
            raise PtmessError(f"X has {len(covariates):,} rows. y, and groups if given, must have as many.")
        data, right = pd.concat([outcomes.set_axis(covariates.index), covariates], axis=1), "."
        if groups is not None:
            data, right = data.assign(**{"(groups)": np.asarray(groups)}), ". + cluster(`(groups)`)"
        weights = None if sample_weight is None else np.asarray(sample_weight)
        self.fit_ = fit(f"{left} ~ {right}", data, weights=weights, progress=False, **self.get_params(deep=False))
        self._names = covariates.columns.tolist()
        self.n_features_in_ = len(self._names)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.array(self._names, object)
        return self

    def predict(self, X: Any) -> Array:
        """Risk scores, higher for an earlier event: shape (rows,) for one event, and otherwise (rows, events)."""
        check_is_fitted(self)
        risk = self.fit_.predict(_covariates(X, self._names)).to_numpy(copy=True)
        return risk[:, 0] if risk.shape[1] == 1 else risk

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's C, averaged over the events that have comparable pairs.

        A rare level that the training rows lacked counts as missing, so that every fold of a search has a score.
        """
        check_is_fitted(self)
        covariates = _without_rare_levels(_covariates(X, self._names), self.fit_._record.design)
        risk, (left, outcomes) = self.predict(covariates), _outcomes(y)
        codings = self.fit_._record.codings
        if outcomes.shape != (len(risk), 2 * len(codings)):
            raise PtmessError(f"y must have {len(risk):,} rows and {len(codings)} pairs of time and status.")
        risk, names = risk.reshape(len(risk), -1), [surv.name for surv in parse(f"{left} ~ 1").survs]
        fitted = self.fit_._record.events
        if sorted(names) == sorted(fitted):
            order = [fitted.index(name) for name in names]
            risk, codings = risk[:, order], tuple(codings[k] for k in order)
        study = read_study(
            f"{left} ~ 1", outcomes, None if sample_weight is None else np.asarray(sample_weight), codings
        )
        return float(concordance_table(study.events, risk[study.kept].T, held_out=False)["estimate"].mean())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


def _covariates(X: Any, names: list[str] | None = None) -> pd.DataFrame:
    """A frame with text names. An array's columns take `names`, or else x1, x2, ..."""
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


def _outcomes(y: Any) -> tuple[str, pd.DataFrame]:
    """The left side of a formula, and the columns that it names."""
    structured = isinstance(y, np.ndarray) and y.dtype.names is not None
    if structured or hasattr(y, "columns"):
        frame = Frame(pd.DataFrame(y) if structured else y)
        table = frame.data.set_axis(frame.names, axis=1)
    else:
        table = pd.DataFrame(np.asarray(y)) if np.ndim(y) == 2 else pd.DataFrame()
        table.columns = [f"{('time', 'event')[j % 2]}{j // 2 + 1}" for j in range(table.shape[1])]
    if table.shape[1] % 2 or not table.shape[1]:
        raise PtmessError(
            "y must be a scikit-survival outcome array, or have the columns time, status, time, status, ..."
        )
    calls = []
    for first, second in zip(table.columns[::2], table.columns[1::2], strict=True):
        time, status = (second, first) if table[first].dtype.kind == "b" else (first, second)
        calls.append(f"Surv({quote_name(time)}, {quote_name(status)})")
    return " + ".join(calls), table
