"""The hazards' section: from risk scores to probabilities. Its "kind" says which model does that."""

import math

import numpy as np

from ptmess._arrays import Array
from ptmess._estimates.hazards import Hazards, Scaling
from ptmess._estimates.process import Process
from ptmess._members.additive import Additive
from ptmess._members.binning import Binning
from ptmess._members.drift import Drift
from ptmess._storage.container import Section

_KIND = "competing_processes"


def store_hazards(drift: Drift | None, scaling: Scaling | None, hazards: Hazards) -> Section:
    return {
        "kind": _KIND,
        "scaling": None if scaling is None else _store_scaling(scaling),
        "drift": None if drift is None else _store_drift(drift),
        "processes": [_store_process(process) for process in hazards.processes],
        "process": hazards.process,
        "cause": hazards.cause,
        "within": hazards.within,
        "exclusive": hazards.exclusive,
    }


def restore_hazards(section: Section, n_levels: Array) -> tuple[Drift | None, Scaling | None, Hazards]:
    if section["kind"] != _KIND:
        raise ValueError("an unknown kind of hazards")
    drift = None if section["drift"] is None else _restore_drift(section["drift"], n_levels)
    scaling = None if section["scaling"] is None else _restore_scaling(section["scaling"])
    processes = tuple(_restore_process(process) for process in section["processes"])
    hazards = Hazards(processes, section["process"], section["cause"], section["within"], section["exclusive"])
    return drift, scaling, hazards


def _store_scaling(scaling: Scaling) -> Section:
    return {
        "mean": scaling.mean,
        "spread": scaling.spread,
        "low": scaling.low,
        "high": scaling.high,
        "slope": scaling.worth,
    }


def _restore_scaling(section: Section) -> Scaling:
    return Scaling(section["mean"], section["spread"], section["low"], section["high"], section["slope"])


def _store_drift(drift: Drift) -> Section:
    return {"binning": drift.binning.store(), "additive": drift.model.store()}


def _restore_drift(section: Section, n_levels: Array) -> Drift:
    binning = Binning.restore(section["binning"], n_levels)
    return Drift(binning, Additive.restore(section["additive"], binning.n_codes, None))


def _store_process(process: Process) -> Section:
    return {
        "times": process.times,
        "interval": process.interval,
        "progress": process.progress,
        "hazard": process.hazard,
        "period": process.period,
        "coefficients": process.coefficients,
        "last_time": None if math.isinf(process.last_time) else float(process.last_time),  # JSON has no infinity
    }


def _restore_process(section: Section) -> Process:
    process = Process(
        times=section["times"],
        interval=section["interval"],
        progress=section["progress"],
        hazard=section["hazard"],
        period=section["period"],
        coefficients=section["coefficients"],
        last_time=math.inf if section["last_time"] is None else float(section["last_time"]),
    )
    # NumPy checks every interval's index, if it is given the chance.
    process.incidences(np.zeros((*process.hazard.shape, 1)), process.times)
    return process
