"""The simulated designs of the PT-MESS paper."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError, require_count


def _seed(random_state: Any) -> Any:
    return require_count("random_state", random_state, 0) if isinstance(random_state, Real) else random_state


def simulate_synthetic(n: int = 5000, *, random_state: int = 0) -> pd.DataFrame:
    """Two events that neither rule each other out nor depend linearly on the covariates: the paper's Synthetic.

    After Tjandra, He and Wiens (AAAI 2021). Five covariates are uniform on (-5, 5), and two blocks of five on
    (-10, 10). With s, u1 and u2 the blocks' sums of absolute values, time k is log-normal with median s² + uk² and
    sigma 0.4. The later time is then delayed by a log-normal with median s. Both are censored at the median of the
    earlier time.

    Parameters
    ----------
    n : int
        The number of subjects.
    random_state : int
        The seed.

    Returns
    -------
    DataFrame of shape (n, 19)
        t1, d1, t2, d2, and x1 to x15.

    Examples
    --------
    >>> import ptmess
    >>> ptmess.datasets.simulate_synthetic()[["d1", "d2"]].mean().round(1).tolist()
    [0.3, 0.3]
    """
    n = require_count("n", n, 1)
    rng = np.random.default_rng(_seed(random_state))
    x = rng.uniform(-1, 1, (n, 15)) * np.repeat([5, 10, 10], 5)
    shared, *own = np.abs(x).reshape(n, 3, 5).sum(axis=2).T
    times = rng.lognormal(np.log(shared**2 + np.square(own)), 0.4)
    times[times.argmax(axis=0), np.arange(n)] += rng.lognormal(np.log(shared), 0.4)
    end = np.median(times.min(axis=0))
    (t1, t2), (d1, d2) = np.minimum(times, end), (times <= end).astype(int)
    return pd.DataFrame({"t1": t1, "d1": d1, "t2": t2, "d2": d2} | {f"x{j}": column for j, column in enumerate(x.T, 1)})


def simulate_illness_death(
    x: Any = 2000,
    *,
    beta: Any = None,
    alpha: Sequence[float] = (1.2, 1.5, 1.1),
    kappa: Sequence[float] = (0.08, 0.02, 0.15),
    theta: float = 0.5,
    follow_up: Any = 10.0,
    random_state: int = 0,
) -> pd.DataFrame:
    """Semi-competing events from a Weibull illness-death model with a gamma frailty.

    The transitions are illness, death without illness, and death after illness, whose clock restarts at illness.
    With frailty g, transition h has cumulative hazard ``g * kappa[h] * t**alpha[h] * exp(x @ beta[h])``.

    Parameters
    ----------
    x : int or DataFrame of shape (rows, covariates)
        Numeric covariates, or the number of subjects to draw with three standard normal ones.
    beta : array of shape (3, covariates), optional
        Log hazard ratios per transition. It is needed with a DataFrame.
    alpha, kappa : sequence of 3 floats
        The Weibull shapes and rates.
    theta : float
        The variance of the frailty, whose mean is 1. 0 means none.
    follow_up : float or array of shape (rows,)
        When each subject is censored.
    random_state : int
        The seed.

    Returns
    -------
    DataFrame
        time1 and event1 for illness, time2 and event2 for death, and the covariates.

    Examples
    --------
    >>> import ptmess
    >>> ptmess.datasets.simulate_illness_death(100).columns.tolist()
    ['time1', 'event1', 'time2', 'event2', 'x1', 'x2', 'x3']
    """
    rng = np.random.default_rng(_seed(random_state))
    if not isinstance(x, pd.DataFrame):
        x = require_count("x", x, 1)
        x = pd.DataFrame(rng.normal(size=(x, 3)), columns=["x1", "x2", "x3"])
        beta = [[0.8, 0.4, 0], [0, 0.5, 0.5], [0.3, 0, 0.5]] if beta is None else beta
    if np.shape(beta) != (3, x.shape[1]) or np.shape(alpha) != (3,) or np.shape(kappa) != (3,):
        raise PtmessError(f"The three transitions need beta of shape (3, {x.shape[1]}), and three of alpha and kappa.")
    log_risk: Array = np.asarray(beta, float) @ x.to_numpy(float).T
    if min(*alpha, *kappa, np.min(follow_up)) <= 0 or theta < 0 or not np.isfinite(log_risk).all():
        raise PtmessError("alpha, kappa and follow_up must be positive, theta at least 0, and x and beta complete.")
    frailty = rng.gamma(1 / theta, theta, len(x)) if theta else 1
    with np.errstate(divide="ignore", over="ignore"):  # a frailty near 0 means never
        waits = rng.exponential(size=log_risk.shape) / (frailty * np.c_[list(kappa)] * np.exp(log_risk))
        illness, direct_death, after_illness = waits ** (1 / np.c_[list(alpha)])
    death = np.where(illness < direct_death, illness + after_illness, direct_death)
    time2 = np.minimum(death, follow_up)
    outcomes = {
        "time1": np.minimum(illness, time2),
        "event1": 1 * (illness <= time2),
        "time2": time2,
        "event2": 1 * (death <= follow_up),
    }
    return pd.concat([pd.DataFrame(outcomes, index=x.index), x], axis=1)
