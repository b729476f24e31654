"""Store R's values, so that agreement is checked without R too: python -m tests.reference.regenerate"""

import json
from pathlib import Path

import numpy as np

from r_bridge._quantities import in_r
from tests.reference.cases import stored_cases

STORED = Path(__file__).with_name("r_values.json")
MOST_VALUES = 25


def thinned(values):
    return values[np.unique(np.linspace(0, len(values) - 1, MOST_VALUES).round().astype(int))]


if __name__ == "__main__":
    lines = [
        json.dumps([case, event, quantity, len(values), [None if np.isnan(x) else x for x in thinned(values)]])
        for case, inputs in stored_cases().items()
        for (event, quantity), values in in_r(inputs).items()
    ]
    STORED.write_text("[\n" + ",\n".join(lines) + "\n]\n")
