"""Export the bundled data sets from R: python -m tests.reference.export_datasets"""

from pathlib import Path

import r_bridge

FOLDER = Path(__file__).parents[2] / "ptmess" / "datasets"


def outcomes_first(data, outcomes, drop):
    return data[outcomes + [name for name in data if name not in outcomes + drop]]


def from_survival():
    long = r_bridge.load_dataset("colon")
    recurrence = long[long.etype == 1].rename(columns={"time": "rtime", "status": "recur"})
    death = long[long.etype == 2].rename(columns={"time": "dtime", "status": "death"})
    colon = recurrence.merge(death[["id", "dtime", "death"]], on="id", validate="1:1")
    relapse_and_death = ["rtime", "recur", "dtime", "death"]
    return {
        "colon": outcomes_first(colon, relapse_and_death, ["id", "study", "etype"]),
        "rotterdam": outcomes_first(r_bridge.load_dataset("rotterdam"), relapse_and_death, ["pid"]),
        "gbsg": outcomes_first(r_bridge.load_dataset("gbsg"), ["rfstime", "status"], ["pid"]),
        "mgus2": outcomes_first(r_bridge.load_dataset("mgus2"), ["ptime", "pstat", "futime", "death"], ["id"]),
        "pbcseq": r_bridge.load_dataset("pbcseq"),
    }


if __name__ == "__main__":
    for name, data in from_survival().items():
        data.to_csv(FOLDER / f"{name}.csv", index=False, float_format="%.15g")
