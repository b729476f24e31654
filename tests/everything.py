"""One table from each public function, for tests that two data sets give the same results."""

import ptmess

LEFT = "Surv(t1, d1) + Surv(t2, d2)"


def every_table(data, left=LEFT, method="hybrid", weights=None):
    formula, shared = f"{left} ~ .", {"weights": weights}
    fit = ptmess.fit(formula, data, method=method, n_trees=20, **shared)
    incidence = fit.predict(type="incidence", times=[1, 3])
    curves = ptmess.survfit(f"{left} ~ arm", data, **shared)
    tables = {
        "fit": fit.tidy(),
        "predict": fit.predict(),
        "incidence": incidence,
        "evaluate": fit.evaluate(data, times=[1, 3]).tidy(),
        "importance": fit.importance().tidy(),
        "partial_dependence": fit.partial_dependence("age").tidy().astype({"value": float}),
        "risk_groups": fit.risk_groups().logrank().tidy(),
        "encode": ptmess.encode(formula, data, **shared).dropna(how="all"),
        "survfit": curves.tidy(),
        "rmst": curves.rmst().tidy(),
        "logrank": curves.logrank().tidy(),
        "concordance": ptmess.concordance(formula, data, fit.predict(), **shared).tidy(),
        "score": ptmess.score(formula, data, incidence, **shared).tidy(),
        "compare": ptmess.compare(formula, data, folds=2, n_trees=5, **shared).tidy().drop(columns="fit_time"),
    }
    return {name: table.reset_index(drop=True) for name, table in tables.items()}
