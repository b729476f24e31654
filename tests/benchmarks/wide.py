"""Few rows and many correlated covariates, against ridge and lasso Cox: python -m tests.benchmarks.wide [SET ...]

The peers are cv.glmnet at lambda.min, with five inner folds.
R needs r-glmnet (5.0 or later), r-penalized and r-randomforestsrc from conda-forge.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold
from sksurv.datasets import load_breast_cancer

import ptmess
import r_bridge
from r_bridge._convert import doubles
from tests.benchmarks.timing import r_function, show

REPEATS = 5
FRESH_ROWS = 2000
FACTORS, BLOCK_SIZE, SPARSE_EFFECTS = 10, 20, 8
FACTOR_SHARE, BLOCK_SHARE = 0.3, 0.3  # of a covariate's variance; the rest is its own noise
RISK_SD = 1.5  # the true risk then has a C of about 0.8
SIMULATED = {
    f"{truth}-{n_rows}": (truth, n_rows, n_covariates)
    for truth in ("dense", "components", "sparse")
    for n_rows, n_covariates in [(100, 5000), (300, 2000)]
}
# Each peer's alpha and lambda.min.ratio. glmnet's full lasso path takes minutes, on penalties too small to be chosen.
PEERS = {"ridge": (0, 0.001), "lasso": (1, 0.1)}
GLMNET = """function(train, test, alpha, ratio) {
    set.seed(1)
    fit <- glmnet::cv.glmnet(train[, -(1:2)], survival::Surv(train[, 1], train[, 2]), family = "cox", alpha = alpha,
        nfolds = 5, nlambda = 25, lambda.min.ratio = ratio, cox.ties = "breslow")
    if (fit$lambda.min == min(fit$lambda)) message("The smallest penalty was chosen, at alpha = ", alpha)
    as.vector(predict(fit, test[, -(1:2)], s = "lambda.min")) }"""


def simulate(truth, n_rows, n_covariates, seed):
    """Training rows and fresh rows, whose covariates share latent factors and blocks, as genes share pathways.

    The log hazard is linear: in every covariate ("dense"), in the three leading factors ("components"), or in a few
    covariates ("sparse"). About 40% of the rows are censored.
    """
    rng, n = np.random.default_rng(seed), n_rows + FRESH_ROWS
    strength = 1 / np.arange(1, FACTORS + 1)
    loadings = rng.normal(size=(FACTORS, n_covariates)) * np.sqrt(strength / strength.sum())[:, None]
    factors = rng.normal(size=(n, FACTORS))
    blocks = rng.normal(size=(n, n_covariates))[:, np.arange(n_covariates) // BLOCK_SIZE]
    noise = rng.normal(size=(n, n_covariates))
    x = np.sqrt(FACTOR_SHARE) * factors @ loadings + np.sqrt(BLOCK_SHARE) * blocks
    x += np.sqrt(1 - FACTOR_SHARE - BLOCK_SHARE) * noise

    if truth == "dense":
        risk = x @ rng.normal(size=n_covariates)
    elif truth == "components":
        risk = factors[:, :3].sum(axis=1)
    else:
        chosen = rng.choice(n_covariates, SPARSE_EFFECTS, replace=False)
        risk = x[:, chosen] @ rng.choice([-1, 1], SPARSE_EFFECTS)
    time, end = rng.exponential(np.exp(-RISK_SD * risk / risk.std())), rng.exponential(2, n)
    data = with_outcome(np.minimum(time, end), time <= end, x)
    return data[:n_rows], data[n_rows:]


def with_outcome(time, status, x):
    outcome = pd.DataFrame({"t": np.asarray(time, float), "d": np.asarray(status, int)})
    return outcome.join(pd.DataFrame(np.asarray(x, float)).add_prefix("x"))


def gse7390():
    """Distant metastasis of breast cancer (Desmedt et al. 2007): 198 rows, 76 genes and 4 clinical covariates."""
    x, y = load_breast_cancer()
    return with_outcome(y["t.tdm"], y["e.tdm"], pd.get_dummies(x, drop_first=True))


def vdv():
    """Distant metastasis of breast cancer (van 't Veer et al. 2002): 78 rows and 4,705 genes."""
    data = r_bridge.load_dataset("vdv", "randomForestSRC")
    return with_outcome(data["Time"], data["Censoring"], data.drop(columns=["Time", "Censoring"]))


def nki70():
    """Metastasis of breast cancer (van de Vijver et al. 2002): 144 rows, 70 genes and 5 clinical covariates."""
    data = r_bridge.load_dataset("nki70", "penalized")
    x = pd.get_dummies(data.drop(columns=["time", "event"]), drop_first=True)
    return with_outcome(data["time"], data["event"], x)


REAL = {"gse7390": gse7390, "nki70": nki70, "vdv": vdv}


def splits(name):
    """A set's (train, test) pairs: seeded simulations, or two seeded rounds of five folds."""
    if name in SIMULATED:
        for seed in range(REPEATS):
            yield simulate(*SIMULATED[name], seed)
        return
    data = REAL[name]()
    for train, test in RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0).split(data, data["d"]):
        yield data.iloc[train], data.iloc[test]


def concordance(test, risk):
    return ptmess.concordance("Surv(t, d) ~ 1", test[["t", "d"]], np.ravel(risk)).tidy()["estimate"].item()


def default_concordance(train, test):
    return concordance(test, ptmess.fit("Surv(t, d) ~ .", train, progress=False).predict(test))


def r_matrix(table):
    """One copy of all the numbers, where to_r would make a call per column."""
    return r_function("function(values, n) matrix(values, n, byrow = TRUE)")(doubles(table), len(table))


def peer_concordance(train, test):
    glmnet, tables = r_function(GLMNET), [r_matrix(train), r_matrix(test)]
    return {peer: concordance(test, r_bridge.from_r(glmnet(*tables, *path))) for peer, path in PEERS.items()}


def summary(name):
    table = pd.DataFrame({"default": default_concordance(*x), **peer_concordance(*x)} for x in splits(name))
    lead = table["default"] - table[table[list(PEERS)].mean().idxmax()]
    # Folds share their rows, so only simulations give a standard error.
    return {"data": name, **table.mean(), "lead": lead.mean(), "std_error": lead.sem() if name in SIMULATED else np.nan}


if __name__ == "__main__":
    show(summary(name) for name in sys.argv[1:] or [*SIMULATED, *REAL])
