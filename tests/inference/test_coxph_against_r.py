import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from tests.conftest import need_r_package

EXACT = {"rtol": 1e-6, "atol": 1e-7}
COXPH = """function(formula, d, ties, weighted) {
  library(survival)
  d[] <- lapply(d, function(x) if (is.ordered(x)) factor(x, ordered = FALSE) else x)
  d$w <- if (weighted) d$w / mean(d$w) else 1
  fit <- eval(bquote(coxph(.(as.formula(formula)), d, weights = w, ties = .(ties), x = TRUE, eps = 1e-11)))
  zph <- lapply(c("km", "rank", "identity"), function(g) unname(cox.zph(fit, g)$table[, 1]))
  list(names(coef(fit)), unname(coef(fit)), as.vector(vcov(fit)), unlist(zph), fit$loglik[2], fit$n)
}"""


@pytest.fixture(scope="module")
def tied():
    rng, n = np.random.default_rng(0), 400
    data = pd.DataFrame({"x": rng.normal(size=n), "z": rng.normal(50, 10, n), "flag": rng.random(n) < 0.4})
    data["time"] = np.ceil(rng.exponential(12 * np.exp(-0.5 * data["x"])))
    return data.assign(
        cause=pd.Categorical(rng.choice(3, n, p=[0.3, 0.4, 0.3])),
        status=lambda d: (d["cause"] == 1).astype(int),
        entry=np.floor(data["time"] * rng.random(n) * rng.integers(0, 2, n)),
        arm=pd.Categorical(rng.choice(["a", "b", "c"], n), ["c", "a", "b"]),
        grade=pd.Categorical(rng.integers(1, 6, n), ordered=True),
        sex=rng.choice(["F", "M"], n),
        site=rng.integers(0, 40, n),
        w=rng.uniform(1, 5, n),
        gappy=data["z"].mask(rng.random(n) < 0.1),
    )


def agree(r, formula, data, ties="efron", weighted=False, r_formula=None, **options):
    ours = ptmess.coxph(formula, data, ties=ties, weights="w" if weighted else None, **options)
    names, beta, variance, zph, loglik, n = r(COXPH)(r_formula or formula, r_bridge.to_r(data), ties, weighted)
    assert ours.tidy()["term"].tolist() == list(names)
    assert_allclose(ours.tidy()["estimate"], beta, **EXACT)
    assert_allclose(np.nan_to_num(ours.vcov()).ravel(), variance, **EXACT)
    tests = [ours.zph(transform=g).tidy().query("df > 0") for g in ("km", "rank", "identity")]
    assert_allclose(np.concatenate([x.get("naive_statistic", x["statistic"]) for x in tests]), zph, **EXACT)
    assert_allclose(ours.glance().tidy().loc[0, ["log_likelihood", "n"]].tolist(), [loglik[0], n[0]], **EXACT)


@pytest.mark.parametrize(
    "right",
    [
        "x + arm + flag + grade + gappy + I(z > 50)",
        "arm * sex * x",
        "x:arm",
        "x + arm:sex",
        "sex + arm:sex + flag:x",
        "x:z + x:arm",
        "x + strata(sex) + strata(arm) + offset(log(z))",
        "x + arm + x:strata(sex) + strata(sex)",
        "arm * strata(sex)",
        "x + I(2 * x) + z",
    ],
)
def test_terms_as_in_r(r, tied, right):
    agree(r, f"Surv(time, status) ~ {right}", tied)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("design", ["", "+ cluster(site)", "+ strata(sex)"])
@pytest.mark.parametrize("entry", ["", "entry, "])
def test_designs_as_in_r(r, tied, ties, weighted, design, entry):
    formula = f"Surv({entry}time, status) ~ x + arm {design}"
    in_r = formula + "+ cluster(seq_along(x))" * (weighted and "cluster" not in design)
    agree(r, formula, tied, ties, weighted, in_r)


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("colon", "Surv(rtime, recur) ~ rx * sex + age + nodes + factor(differ)"),
        ("mgus2", "Surv(futime, death) ~ age + sex + hgb + log(creat)"),
        ("rotterdam", "Surv(dtime, death) ~ size + nodes + pgr + strata(meno)"),
    ],
)
def test_bundled_data(r, name, formula):
    agree(r, formula, getattr(ptmess.datasets, f"load_{name}")())


def test_split_follow_up(r):
    heart, cgd = (r_bridge.from_r(r(f"survival::{name}")) for name in ("heart", "cgd"))
    agree(r, "Surv(start, stop, event) ~ age * transplant + surgery", heart, id="id")
    formula = "Surv(tstart, tstop, status) ~ treat + age + inherit + strata(hos.cat)"
    agree(r, formula, cgd, r_formula=formula + " + cluster(id)", id="id")


def test_likelihood_ratios(r, tied):
    formula = "Surv(time, status) ~ x + arm + grade"
    theirs = r(f"""function(d) {{
      fit <- survival::coxph(survival::{formula}, d)
      c(drop1(fit, test = "Chisq")$LRT[-1], 2 * diff(fit$loglik), fit$wald.test)
    }}""")(r_bridge.to_r(tied))
    ours = ptmess.coxph(formula, tied)
    assert_allclose([*ours.anova(test="lr").tidy()["statistic"], ours.anova().tidy()["statistic"].iloc[-1]], theirs)


CRR = """function(d, right) {
  fit <- cmprsk::crr(d$time, as.character(d$cause), model.matrix(as.formula(right), d)[, -1], gtol = 1e-10)
  c(fit$coef, fit$var)
}"""


def test_fine_gray_as_in_crr(r, tied):
    need_r_package("cmprsk")
    for data in (tied, tied.assign(time=tied["time"] + tied["w"] / 5)):
        ours = ptmess.coxph("Surv(time, cause) ~ x * sex + arm", data, type="fine-gray")
        numbers = [*ours.tidy().query("event == '1'")["estimate"], *ours.vcov("1").to_numpy().ravel()]
        assert_allclose(numbers, r(CRR)(r_bridge.to_r(data), "~ x * sex + arm"), **EXACT)


def test_ebmt4(r):
    need_r_package("mstate")
    need_r_package("cmprsk")
    data = r_bridge.load_dataset("ebmt4", "mstate")
    right = "~ year + agecl + proph + match"
    agree(r, f"Surv(rel, rel.s) {right}", data)
    ours = ptmess.coxph(f"Surv(rel, rel.s) + Surv(srv, srv.s) {right}", data, type="fine-gray")
    first = data.assign(time=data["rel"], cause=np.where(data["rel.s"] == 1, 1, 2 * data["srv.s"]))
    numbers = [*ours.tidy().query("event == 'rel.s'")["estimate"], *ours.vcov("rel.s").to_numpy().ravel()]
    assert_allclose(numbers, r(CRR)(r_bridge.to_r(first), right), **EXACT)


@pytest.mark.parametrize(("entry", "strata"), [("entry, ", ""), ("", "+ strata(sex)"), ("entry, ", "+ strata(sex)")])
def test_fine_gray_with_entry_and_strata_as_in_finegray(r, tied, entry, strata):
    data = tied.assign(time=tied["time"] + tied["w"] / 5, id=np.arange(len(tied)))
    theirs = r(f"""function(d) {{
      library(survival)
      long <- finegray(Surv({entry}time, cause) ~ x + z + sex {strata}, d, id = id)
      coef(coxph(Surv(fgstart, fgstop, fgstatus) ~ x + z {strata}, long, weights = fgwt))
    }}""")(r_bridge.to_r(data))
    ours = ptmess.coxph(f"Surv({entry}time, cause) ~ x + z {strata}", data, type="fine-gray")
    assert_allclose(ours.tidy()["estimate"][:2], theirs, **EXACT)


def test_validate_covers_regression(r, colon):
    need_r_package("cmprsk")
    table = r_bridge.validate("Surv(rtime, recur) + Surv(dtime, death) ~ rx + age + nodes", colon, risk="age").tidy()
    assert table["passed"].all()
    assert table["quantity"].str.match("Cox|Fine-Gray").sum() == 7
