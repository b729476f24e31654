"""The hazards of format 1, with the scaling and the drift that stood beside them."""

import math

from ptmess._stored import Stored


def migrate_hazards(model: Stored) -> Stored:
    old, scaling, drift = model["hazards"], model["scaling"], model["drift"]
    return old | {
        "kind": "competing_processes",
        "scaling": None if scaling is None else {key.replace("worth", "slope"): x for key, x in scaling.items()},
        "drift": None if drift is None else {"binning": drift["binning"], "additive": drift["model"]},
        "processes": [x | {"last_time": None} if math.isinf(x["last_time"]) else x for x in old["processes"]],
    }
