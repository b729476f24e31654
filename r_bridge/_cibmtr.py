"""The paper's CIBMTR data: real covariates from R's SemiCompRisks, with simulated outcomes."""

import numpy as np
import pandas as pd

import ptmess
from r_bridge._datasets import load_dataset


def load_cibmtr(*, random_state: int = 0) -> pd.DataFrame:
    """Transplant patients of the CIBMTR registry, with acute graft-versus-host disease and death simulated.

    The covariates and the illness-death model's parameters come from R's SemiCompRisks (Lee, Lee, Alvares and
    Haneuse), which has no real outcomes. Follow-up ends at day 365.

    Parameters
    ----------
    random_state : int
        The seed of :func:`ptmess.datasets.simulate_illness_death`.

    Returns
    -------
    DataFrame of shape (9651, 9)
        time1, event1, time2, event2, and five factors.
    """
    covariates, parameters = (load_dataset(name, "SemiCompRisks") for name in ("CIBMTR", "CIBMTR_Params"))
    dummies = pd.get_dummies(covariates, prefix_sep="").assign(sexP=covariates["sexP"].cat.codes)
    beta, alpha, kappa = ([parameters[f"{name}{h}.true"] for h in (1, 2, 3)] for name in ("beta", "alpha", "kappa"))
    outcomes = ptmess.datasets.simulate_illness_death(
        dummies[beta[0].index],
        beta=np.array(beta),
        alpha=np.ravel(alpha).tolist(),
        kappa=np.ravel(kappa).tolist(),
        theta=parameters["theta.true"].item(),
        follow_up=365,
        random_state=random_state,
    )
    return pd.concat([outcomes.iloc[:, :4], covariates], axis=1)
