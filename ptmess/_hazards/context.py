"""Features of the origin itself. On a clock that starts there, they carry the shape of the hazard over the course."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates

# A cubic in the rank of the origin's time, then the rank of the time since the last visit, and whether that is 0.
_DEGREE = 3
ROLES = ("origin",) * _DEGREE + ("last visit",) * 2
# As a subject's own record grows, its rate depends more on that and less on its covariates.
STAGES = ("early count", "middle count", "late count")
_SHARES = np.linspace(0, 1, 17)


@dataclass(frozen=True)
class Context:
    """The last two covariates are the origin's time and the time since the last visit. These are their `quantiles`."""

    quantiles: Array

    @classmethod
    def learn(cls, covariates: Covariates) -> "Context":
        return cls(np.quantile(np.nan_to_num(covariates.values[-2:]), _SHARES, axis=1).T.copy())

    def apply(self, covariates: Covariates) -> Array:
        """Shape (features, rows), each between -1 and 1."""
        pairs = zip(covariates.values[-2:], self.quantiles, strict=True)
        origin, since_visit = (np.nan_to_num(np.interp(x, knots, 2 * _SHARES - 1)) for x, knots in pairs)
        return np.vstack([legvander(origin, _DEGREE).T[1:], since_visit, covariates.values[-1] == 0])

    def stages(self, covariates: Covariates) -> dict[str, Array]:
        """Weights that sum to 1, and pass from one of the STAGES to the next as the origin gets later."""
        knots = self.quantiles[0, [0, len(_SHARES) // 2, -2]]
        # As in `apply`, a missing origin counts as the median one.
        origin = np.nan_to_num(covariates.values[-2], nan=knots[1])
        hats = zip(STAGES, np.eye(len(STAGES)), strict=True)
        return {stage: np.interp(origin, knots, hat) for stage, hat in hats}
