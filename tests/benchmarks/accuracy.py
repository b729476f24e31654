"""C and IPA against live peers, on five seeded folds: python -m tests.benchmarks.accuracy [SET ...]

C is Harrell's, averaged over folds and events. IPA is that of the pooled out-of-fold incidences, averaged over events
and each event's quartiles. It needs xgboost; and in R, mstate, randomForestSRC, riskRegression and SemiCompRisks.
"""

import argparse
from functools import partial

import joblib
import numpy as np
import pandas as pd
import xgboost
from sklearn.model_selection import StratifiedKFold

import ptmess
import r_bridge
from r_bridge._case import competing_outcomes
from tests.benchmarks.timing import r_function

RELAPSE_AND_DEATH = "Surv(rtime, recur) + Surv(dtime, death) ~ ."
ILLNESS_DEATH = "Surv(time1, event1) + Surv(time2, event2) ~ ."
TWO_CAUSES = "Surv(time, cause1) + Surv(time, cause2) ~ ."


def two_causes(name):
    data = r_bridge.load_dataset(name, "randomForestSRC")
    return data.assign(cause1=data["status"] == 1, cause2=data["status"] == 2).drop(columns="status")


def from_package(name, package, *, drop=()):
    return r_bridge.load_dataset(name, package).drop(columns=list(drop))


# The dropped columns are identifiers or other outcomes.
SETS = {
    "colon": (RELAPSE_AND_DEATH, ptmess.datasets.load_colon),
    "rotterdam": (RELAPSE_AND_DEATH, ptmess.datasets.load_rotterdam),
    "mgus2": ("Surv(ptime, pstat) + Surv(futime, death) ~ .", ptmess.datasets.load_mgus2),
    "ebmt4": (
        "Surv(rec, rec.s) + Surv(ae, ae.s) + Surv(rel, rel.s) + Surv(srv, srv.s) ~ .",
        partial(from_package, "ebmt4", "mstate", drop=["id", "recae", "recae.s"]),
    ),
    "BMT": (
        "Surv(TA, deltaA) + Surv(TC, deltaC) + Surv(T2, delta2) + Surv(T1, delta1) ~ .",
        partial(from_package, "BMT", "SemiCompRisks", drop=["delta3", "TP", "deltaP"]),
    ),
    "follic": (TWO_CAUSES, partial(two_causes, "follic")),
    "hd": (TWO_CAUSES, partial(two_causes, "hd")),
    "wihs": (TWO_CAUSES, partial(two_causes, "wihs")),
    "scrData": (ILLNESS_DEATH, partial(from_package, "scrData", "SemiCompRisks")),
    "illness-death": (ILLNESS_DEATH, partial(ptmess.datasets.simulate_illness_death, 1000)),
    "Synthetic": ("Surv(t1, d1) + Surv(t2, d2) ~ .", partial(ptmess.datasets.simulate_synthetic, 2000)),
}
# The competing-risks forest would add minutes on this one, so it runs only when named.
DEFAULT_SETS = [name for name in SETS if name != "scrData"]

# Each gives the risk from the event as recorded (`own`), and the incidence from the first of it and its rivals.
R_PEERS = {
    "Cox": """library(survival); library(prodlim); function(own, first, new, horizons) {
        cox <- coxph(Surv(time, status) ~ ., own)
        if (any(first$cause == 2)) {
            model <- riskRegression::CSC(reformulate(names(new), quote(Hist(time, cause))), first)
        } else {
            model <- coxph(Surv(time, cause) ~ ., first, x = TRUE)
        }
        incidence <- riskRegression::predictRisk(model, new, times = horizons$time, cause = 1)
        cbind(predict(cox, new), pmin(pmax(incidence, 0), 1)) }""",
    "randomForestSRC": """library(survival); function(own, first, new, horizons) {
        options(rf.cores = 1)
        grow <- function(formula, data) {
            forest <- randomForestSRC::rfsrc(formula, data, ntree = 200, perf.type = "none", seed = -1)
            predict(forest, new, perf.type = "none", seed = -1)
        }
        alone <- grow(Surv(time, status) ~ ., own)
        competes <- any(first$cause == 2)
        model <- if (competes) grow(Surv(time, cause) ~ ., first) else alone
        curves <- if (competes) model$cif[, , 1] else 1 - model$survival
        cbind(alone$predicted, cbind(0, curves)[, 1 + findInterval(horizons$time, model$time.interest)]) }""",
}


class Study:
    """One data set, with the outcomes of each event and the times at which its incidence is scored."""

    def __init__(self, name):
        self.formula, load = SETS[name]
        self.data = load().reset_index(drop=True)
        self.frame = ptmess.model_frame(self.formula, self.data)
        self.own = self.frame.outcomes
        self.first = {
            event: competing_outcomes(self.frame, event)[["time", "cause"]].reset_index(drop=True) for event in self.own
        }
        self.horizons = {
            event: np.unique(x["time"][x["status"] == 1].quantile([0.25, 0.5, 0.75])) for event, x in self.own.items()
        }

    def folds(self):
        rarest = min((x["status"] for x in self.own.values()), key=np.sum)
        return StratifiedKFold(5, shuffle=True, random_state=0).split(self.data, rarest)

    def matrix(self, train):
        """The peers' covariates: factors as dummies, and missing numbers at the training median."""
        x = pd.get_dummies(self.frame.covariates, drop_first=True).astype(float)
        x = x.fillna(x.iloc[train].median()).loc[:, x.iloc[train].nunique() > 1]
        return x.set_axis([f"x{j}" for j in range(x.shape[1])], axis=1)


def with_ptmess(study, train, test, *, method, gives_incidence):
    """Per event, a column of risks, and then a column of incidences per horizon."""
    fit = ptmess.fit(study.formula, study.data.iloc[train], method=method, n_jobs=1, progress=False)
    new = study.data.iloc[test]
    risk = fit.predict(new)
    if not gives_incidence:
        return {event: risk[[event]].to_numpy() for event in study.own}
    return {
        event: np.c_[risk[event], fit.predict(new, type="incidence", times=times)[event]]
        for event, times in study.horizons.items()
    }


def with_r(study, train, test, *, source):
    peer, x, predictions = r_function(source), study.matrix(train), {}
    for event, times in study.horizons.items():
        own, first = (outcomes[event].join(x).iloc[train].dropna() for outcomes in (study.own, study.first))
        tables = [own, first, x.iloc[test], pd.DataFrame({"time": times})]
        predictions[event] = r_bridge.from_r(peer(*map(r_bridge.to_r, tables)))
    return predictions


def with_xgboost(study, train, test):
    """The mean log hazard of three models, each stopped early on a third of the training rows."""
    settings = {"objective": "survival:cox", "max_depth": 3, "eta": 0.05, "nthread": 1}
    x, predictions = study.matrix(train).to_numpy(), {}
    for event, outcomes in study.own.items():
        # XGBoost marks censoring by a negative time, so ranks keep a time of 0 from losing its sign.
        label = (outcomes["time"].rank() * (2 * outcomes["status"] - 1)).to_numpy()
        risks = []
        for parts in StratifiedKFold(3, shuffle=True, random_state=0).split(train, label[train] > 0):
            learn, stop = (xgboost.DMatrix(x[train[part]], label[train[part]]) for part in parts)
            model = xgboost.train(
                settings, learn, 1000, evals=[(stop, "stop")], early_stopping_rounds=20, verbose_eval=False
            )
            risks.append(model[: model.best_iteration + 1].predict(xgboost.DMatrix(x[test]), output_margin=True))
        predictions[event] = np.mean(risks, axis=0)[:, None]
    return predictions


METHODS = {
    "ptmess": partial(with_ptmess, method="hybrid", gives_incidence=True),
    **{name: partial(with_r, source=source) for name, source in R_PEERS.items()},
    "XGBoost": with_xgboost,
    "paper": partial(with_ptmess, method="paper", gives_incidence=False),
}


def concordance(outcomes, risk):
    return ptmess.concordance("Surv(time, status) ~ 1", outcomes, risk).tidy()["estimate"].item()


def cross_validate(study, method):
    """The method's C, and its IPA if it gives incidences."""
    concordances, incidences = [], []
    for train, test in study.folds():
        predictions = method(study, train, test)
        concordances += [concordance(study.own[event].iloc[test], x[:, 0]) for event, x in predictions.items()]
        columns = {
            (event, time): column
            for event, x in predictions.items()
            for time, column in zip(study.horizons[event], x.T[1:], strict=False)
        }
        incidences.append(pd.DataFrame(columns, index=test))
    incidence, ipa = pd.concat(incidences).sort_index(), np.nan
    if not incidence.empty:
        scores = ptmess.score(study.frame.null_formula, study.data, incidence).tidy()
        ipa = scores.query("metric == 'ipa'")["estimate"].mean(skipna=False)
    return {"C": np.mean(concordances), "IPA": ipa}


def measure(name):
    study = Study(name)
    figures = pd.DataFrame({label: cross_validate(study, method) for label, method in METHODS.items()})
    return [f"{len(study.data):,}", str(len(study.own))], figures


def print_table(header, rows):
    print("| " + " | ".join(header) + " |\n|---|" + "---:|" * (len(header) - 1))
    for row in rows:
        print("| " + " | ".join(x if isinstance(x, str) else f"{x:.3f}" for x in row) + " |")
    print()


def main(names):
    results = joblib.Parallel(n_jobs=-1)(joblib.delayed(measure)(name) for name in names)
    sizes, figures = zip(*results, strict=True)
    c, ipa = (
        pd.DataFrame([x.loc[metric] for x in figures], names).dropna(axis=1, how="all") for metric in ("C", "IPA")
    )
    table = pd.concat([part for x in (c, ipa) for part in (x["ptmess"], x.drop(columns="ptmess").max(axis=1))], axis=1)
    rows = [[name, *size, *table.loc[name]] for name, size in zip(names, sizes, strict=True)]
    header = ["data", "rows", "events", "C", "best peer", "IPA", "best peer"]
    print_table(header, [*rows, ["mean", "", "", *table.mean(skipna=False)]])
    for metric, x in [("C", c), ("IPA", ipa)]:
        print_table([metric, *x], [*x.itertuples(), ["mean", *x.mean(skipna=False)]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of {', '.join(SETS)}")
    chosen = list(dict.fromkeys(parser.parse_args().sets or DEFAULT_SETS))
    if unknown := [name for name in chosen if name not in SETS]:
        parser.error(f"No set is named {unknown[0]!r}. Choose from {', '.join(SETS)}.")
    main(chosen)
