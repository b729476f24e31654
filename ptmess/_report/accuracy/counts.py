"""The accuracy of expected counts, as tables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._inference.estimate import critical_value, log_scale_columns
from ptmess._inference.groups import quantile_groups
from ptmess._plots.validation import calibration
from ptmess._report.accuracy.targets import Target
from ptmess._report.journal import Layout
from ptmess._report.render import Table
from ptmess._validation.counts import CountsBy, ScoredCounts


def counts_frame(counts: Mapping[Target, ScoredCounts]) -> pd.DataFrame:
    return pd.DataFrame(
        {**target.columns, "time": time, **row}
        for target, x in counts.items()
        for column, time in enumerate(x.followed.times)
        for row in _accuracy(x.by(column))
    )


def _accuracy(counts: CountsBy) -> list[dict[str, Any]]:
    critical, ratio = critical_value(counts.n_informative), counts.observed_over_expected()
    error = counts.squared_error()
    return [
        {"metric": "count_mse", **log_scale_columns(error.estimate, error.std_error, critical)},
        {"metric": "count_r2", **counts.share_removed().columns(critical, (-np.inf, 1))},
        {"metric": "count_oe", **log_scale_columns(ratio.estimate, ratio.std_error, critical)},
    ]


def count_groups_table(counts: Mapping[Target, ScoredCounts], n_groups: int, notes: Sequence[str]) -> Table:
    frame = pd.DataFrame(
        {**target.columns, "time": time, **row}
        for target, x in counts.items()
        for column, time in enumerate(x.followed.times)
        for row in _groups(x, column, n_groups)
    ).rename(columns={"estimate": "observed"})
    layout = Layout("Observed", estimate="observed", across=())
    return Table("Calibration of counts", frame, notes, partial(calibration, quantity="count"), layout=layout)


def _groups(counts: ScoredCounts, column: int, n_groups: int) -> Iterator[dict[str, Any]]:
    followed = counts.followed
    has_started = followed.has_started(followed.times[column])
    if not has_started.any():
        return
    rows, mass = np.flatnonzero(followed.rows)[has_started], followed.outcomes.mass[has_started]
    expected, group = counts.expected[rows, column], np.full(len(followed.rows), -1)
    group[rows] = quantile_groups(expected, mass, n_groups)
    for number in range(group.max() + 1):
        own, is_member = counts.among(group == number).by(column), group[rows] == number
        observed, mean = own.horizon.mean(own.observed), np.average(expected[is_member], weights=mass[is_member])
        columns = log_scale_columns(observed.estimate, observed.std_error, critical_value(own.n_informative))
        yield {"group": number + 1, "n": int(is_member.sum()), "predicted": mean, **columns}
