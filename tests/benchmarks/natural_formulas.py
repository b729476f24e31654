"""Which textbook formulas on R's data sets are refused: python -m tests.benchmarks.natural_formulas

It needs R with survival, KMsurv, mstate and Epi. Each formula is read as coxph, survfit or fit reads it.
"""

import sys
import warnings

import ptmess
import r_bridge
from ptmess import PtmessError
from ptmess._data.study import read_study

# A line has the data set, the function, the formula and, if a refusal has cause, words that its message must hold.
FORMULAS = {
    "survival": """
aml; survfit; Surv(time, status) ~ x
bladder; coxph; Surv(stop, event) ~ rx + size + number + strata(enum) + cluster(id)
bladder2; coxph; Surv(start, stop, event) ~ rx + size + number + cluster(id)
bladder2; coxph; Surv(start, stop, event) ~ rx + strata(enum) + cluster(id)
capacitor; coxph; Surv(time, status) ~ temperature + voltage
cgd; coxph; Surv(tstart, tstop, status) ~ treat + inherit + steroids + cluster(id)
cgd; survfit; Surv(tstart, tstop, status) ~ treat + cluster(id)
cgd0; coxph; Surv(pmin(etime1, futime, na.rm = TRUE), !is.na(etime1)) ~ treat + age
colon; coxph; Surv(time, status) ~ rx + nodes + strata(etype) + cluster(id)
colon; survfit; Surv(time, status) ~ rx; 929 values of 'id'
diabetic; coxph; Surv(time, status) ~ trt + laser + cluster(id)
diabetic; fit; Surv(time, status) ~ . + cluster(id)
diabetic; survfit; Surv(time, status) ~ trt; 197 values of 'id'
flchain; coxph; Surv(futime, death) ~ age + sex + factor(flc.grp)
flchain; fit; Surv(futime, death) ~ . - chapter
flchain; fit; Surv(futime, death) ~ .; takes in 'chapter'
flchain; survfit; Surv(futime / 365.25, death) ~ mgus
gbsg; coxph; Surv(rfstime, status) ~ ns(age, df = 3) + factor(grade) + log1p(pgr) + hormon
gbsg; fit; Surv(rfstime, status) ~ . - pid
genfan; survfit; Surv(hours, status) ~ 1
heart; coxph; Surv(start, stop, event) ~ age + surgery + transplant + cluster(id)
heart; coxph; Surv(start, stop, event) ~ age + transplant; without id=
hoel; survfit; Surv(days, outcome) ~ trt
ifluid; coxph; Surv(time) ~ voltage
imotor; coxph; Surv(time, status) ~ temp
jasa; coxph; Surv(futime, fustat) ~ age + surgery
jasa; survfit; Surv(fu.date - accept.dt, fustat) ~ surgery
kidney; coxph; Surv(time, status) ~ age + sex + disease + cluster(id)
lung; coxph; Surv(time, status) ~ age + sex + ph.ecog + strata(inst)
lung; coxph; Surv(time, status) ~ pspline(age) + sex; needs a penalty
lung; fit; Surv(time, status) ~ .
lung; survfit; Surv(time, status == 2) ~ sex
mgus; coxph; Surv(futime, death) ~ age + sex + hgb
mgus2; coxph; Surv(age, age + futime / 12, death) ~ sex + mspike
mgus2; fit; Surv(ptime, pstat) + Surv(futime, death) ~ . - id
mgus2; survfit; Surv(futime, death) ~ sex
myeloid; coxph; Surv(futime, death) ~ trt + sex + flt3
myeloma; survfit; Surv(futime, death) ~ cut(year, 4)
nafld1; coxph; Surv(futime, status) ~ age + male + bmi
nafld1; fit; Surv(futime, status) ~ . - id - case.id
nafld1; survfit; Surv(age, age + futime / 365.25, status) ~ male
nwtco; coxph; Surv(edrel, rel) ~ factor(stage) + histol + I(age / 12)
nwtco; fit; Surv(edrel, rel) ~ . - seqno
ovarian; coxph; Surv(futime, fustat) ~ age + rx
ovarian; fit; Surv(futime, fustat) ~ .
pbc; coxph; Surv(time, status == 2) ~ age + edema + log(bili) + log(protime) + log(albumin)
pbc; fit; Surv(time, status == 1) + Surv(time, status == 2) ~ . - id
pbc; survfit; Surv(time, factor(status)) ~ trt
pbcseq; coxph; Surv(futime, status == 2) ~ age + log(bili); 312 values of 'id'
rats; coxph; Surv(time, status) ~ rx + cluster(litter)
rats; coxph; Surv(time, status) ~ rx + strata(litter)
rats; survfit; Surv(time, status) ~ rx
retinopathy; coxph; Surv(futime, status) ~ type * trt + cluster(id)
rotterdam; coxph; Surv(dtime, death) ~ age + size + nodes + hormon
rotterdam; fit; Surv(rtime, recur) + Surv(dtime, death) ~ . - pid
stanford2; coxph; Surv(time, status) ~ poly(age, 2) + t5
transplant; survfit; Surv(futime, event) ~ abo
transplant; fit; Surv(futime, event) ~ .
udca1; coxph; Surv(futime, status) ~ trt + log(bili) + stage
udca2; coxph; Surv(futime, status) ~ trt + strata(endpoint) + cluster(id)
veteran; coxph; Surv(time, status) ~ trt + karno + strata(celltype)
veteran; fit; Surv(time, status) ~ .
""",
    "KMsurv": """
aids; survfit; Surv(induct) ~ adult
alloauto; survfit; Surv(time, delta) ~ type
allograft; coxph; Surv(time, rejection) ~ match + cluster(patient)
azt; survfit; Surv(ageentry, age, death) ~ 1
baboon; survfit; Surv(time, observed) ~ 1
bfeed; coxph; Surv(duration, delta) ~ factor(race) + smoke + poverty
bfeed; fit; Surv(duration, delta) ~ .
bmt; coxph; Surv(t2, d3) ~ factor(group) + z1 * z2 + z8
bmt; fit; Surv(t1, d1) + Surv(t2, d2) ~ factor(group) + z1 + z8
bnct; survfit; Surv(time, death) ~ trt
btrial; coxph; Surv(time, death) ~ im
burn; coxph; Surv(T3, D3) ~ Z1 + Z2 + Z3 + Z4 + factor(Z11)
burn; fit; Surv(T1, D1) + Surv(T2, D2) + Surv(T3, D3) ~ . - Obs
channing; coxph; Surv(time, death) ~ ageentry + gender
channing; survfit; Surv(ageentry, age, death) ~ gender; not after the entry
drug6mp; survfit; Surv(t2, relapse) ~ remstat
drughiv; survfit; Surv(time, delta) ~ drug
hodg; coxph; Surv(time, delta) ~ gtype * dtype + score
kidney; survfit; Surv(time, delta) ~ type
kidrecurr; coxph; Surv(time1, infect1) ~ age + gender
kidtran; coxph; Surv(time, delta) ~ gender * race + age
kidtran; fit; Surv(time, delta) ~ . - obs
larynx; coxph; Surv(time, delta) ~ factor(stage) + age
larynx; fit; Surv(time, delta) ~ .
lung; survfit; Surv(time, death) ~ 1
pneumon; coxph; Surv(chldage, hospital) ~ mthage + urban + smoke + nsibs
psych; survfit; Surv(age, age + time, death) ~ sex
rats; coxph; Surv(time, tumor) ~ trt
std; coxph; Surv(time, rinfct) ~ race + marital + age + factor(condom)
std; fit; Surv(time, rinfct) ~ . - obs
tongue; survfit; Surv(time, delta) ~ type
twins; coxph; Surv(age, death) ~ gender + cluster(id)
""",
    "mstate": """
aidssi; survfit; Surv(time, factor(status)) ~ ccr5
aidssi; coxph; Surv(time, status == 1) ~ ccr5
aidssi2; coxph; Surv(entry.time, death.time, death.stat) ~ age.inf + ccr5
ebmt1; coxph; Surv(srv, srvstat) ~ score + age
ebmt2; coxph; Surv(time, status > 0) ~ dissub + match + tcd + year + age
ebmt2; survfit; Surv(time, factor(status)) ~ dissub
ebmt3; coxph; Surv(rfstime, rfsstat) ~ dissub + age + drmatch + tcd
ebmt3; fit; Surv(prtime, prstat) + Surv(rfstime, rfsstat) ~ . - id
ebmt4; fit; Surv(rel, rel.s) + Surv(srv, srv.s) ~ year + agecl + proph + match
ebmt4; survfit; Surv(srv, srv.s) ~ agecl
prothr; coxph; Surv(Tstart, Tstop, status) ~ treat:strata(trans); not after the entry
""",
    "Epi": """
BrCa; coxph; Surv(tox, xst == "Dead") ~ age + size + nodes
DMlate; coxph; Surv(dox - dodm, !is.na(dodth)) ~ sex + I(dodm - dobth)
DMlate; survfit; Surv(dox - dodm, !is.na(dodth)) ~ sex
brv; coxph; Surv(dox - doe, fail) ~ sex + disab + health
brv; coxph; Surv(dox - doe, fail) ~ sex + cluster(couple)
diet; coxph; Surv(dox - doe, chd) ~ energy + job
diet; coxph; Surv(doe - dob, dox - dob, chd) ~ energy.grp
diet; survfit; Surv(y, chd) ~ energy.grp
nickel; coxph; Surv(agein, ageout, icd == 160) ~ log1p(exposure) + age1st
nickel; fit; Surv(agein, ageout, icd > 0) ~ .
occup; survfit; Surv(DoX - DoE, Xst == "D") ~ 1
steno2; coxph; Surv(doEnd - doBase, !is.na(doDth)) ~ allo + sex
thoro; coxph; Surv(exitdat - injecdat, exitstat == 1) ~ contrast + sex
""",
}


def refusal(function, formula, data):
    """The message, or None. A fit's checks all come before its learning."""
    try:
        read_study(formula, data).for_learning() if function == "fit" else getattr(ptmess, function)(formula, data)
    except PtmessError as error:
        return str(error).splitlines()[0]
    return None


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cases = [(package, *x.split("; ")) for package, lines in FORMULAS.items() for x in lines.strip().splitlines()]
    n_refused = n_wrong = 0
    for package, name, function, formula, *cause in cases:
        message = refusal(function, formula, r_bridge.load_dataset(name, package))
        is_right = cause[0] in (message or "") if cause else message is None
        n_refused, n_wrong = n_refused + bool(message), n_wrong + (not is_right)
        if message or cause:
            print(f"{'With cause' if is_right else 'WRONG'}: {package}::{name}, {function}, {formula}\n    {message}")
    print(f"Of {len(cases)} formulas, {n_refused} are refused, and {n_wrong} wrongly refused or accepted.")
    sys.exit(n_wrong > 0)
