"""A tidy frame as a journal sets it: an estimate and its limits in one cell, and groups side by side."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ptmess._plots.canvas import METRIC_NAMES

# With more groups side by side, a table is wider than a page.
_MOST_ACROSS = 6
# Limits closer than this differ by rounding error alone.
_MOST_DECIMALS = 10
# A limit that needs more to differ from 0 would make its whole cell too wide, and is shown on its own terms.
_DECIMALS_FOR_SIGN = 4
_NUMERIC_KEYS = ("landmark", "time", "threshold", "value", "group", "subject")
_LEFT_OUT = ("std_error", "conf_low", "conf_high", "n_risk", "n_censor")
_KIND = "Quantity"
_HEADINGS = {
    "n": "N",
    "n_event": "Events",
    "df": "df",
    "p_value": "P value",
    "p_adjusted": "Adjusted P value",
    "median_follow_up": "Median follow-up",
}


@dataclass(frozen=True)
class Layout:
    """How to set a tidy frame.

    `estimate` is the column that conf_low and conf_high belong to, `label` its heading, and `missing` what stands for
    NaN. The first of `across` that has several values is set side by side.
    """

    label: str = "Estimate"
    conf_level: float = 0.95
    estimate: str = "estimate"
    missing: str = "NA"
    across: tuple[str, ...] = ("group", "metric", "strategy")


def p_text(p: float) -> str:
    """Two decimals from 0.1, three below, and more only where rounding would carry it up to 0.05."""
    if np.isnan(p):
        return "NA"
    if p < 0.001 or p > 0.99:
        return "<0.001" if p < 0.001 else ">0.99"
    decimals = 2 if round(p, 3) >= 0.1 else 3
    while p < 0.05 <= round(p, decimals):
        decimals += 1
    return f"{p:.{decimals}f}"


def p_phrase(p: float) -> str:
    """As "P = 0.027" or "P < 0.001"."""
    text = p_text(p)
    return f"P {text[0]} {text[1:]}" if text[0] in "<>" else f"P = {text}"


def with_p_values(table: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Each event's P value, once: beside the estimates, which follow the counts."""
    events = table[_heading("event")]
    p_values = events.map(tests.set_index("event")["p_value"].map(p_text))
    is_repeat = events.duplicated(keep="last" if _KIND in table else "first")
    return table.assign(**{_heading("p_value"): p_values.mask(is_repeat, "")})


def estimate_text(estimate: float, limits: tuple[float, ...], digits: int | None, missing: str = "NA") -> str:
    """As "0.68 (0.55 to 0.84)". Without `digits`, there are enough decimals to tell the limits from the estimate."""
    decimals = digits
    if decimals is None:
        decimals = _usual_decimals(next((x for x in (estimate, *limits) if np.isfinite(x)), 0))
        distinct = {round(x, _MOST_DECIMALS) for x in (estimate, *limits) if np.isfinite(x)}
        while len({round(x, decimals) for x in distinct}) < len(distinct):
            decimals += 1
        for x in filter(np.isfinite, limits):
            # Beside an estimate of 12.3, a limit of 0.96 is not 1.0; nor is -0.001 a limit of 0.00.
            if round(x, decimals) != round(x, _usual_decimals(x)):
                decimals = max(decimals, _usual_decimals(x))
            decimals = next((d for d in range(decimals, _DECIMALS_FOR_SIGN + 1) if round(x, d)), decimals)
    # The limits of an estimate say how near to 0 it is.
    shown = estimate if np.isnan(limits).all() else round(estimate, decimals)
    middle, *ends = (_number(x, decimals, missing) for x in (shown, *limits))
    return middle if np.isnan(limits).all() else f"{middle} ({' to '.join(ends)})"


def _usual_decimals(x: float) -> int:
    return 2 - sum(abs(x) >= bound for bound in (10, 100))


def _number(x: float, decimals: int, missing: str) -> str:
    if np.isnan(x):
        return missing
    # A limit of -0.001 says something that one of 0.00 does not.
    is_lost = round(x, decimals) == 0 and round(x, _MOST_DECIMALS + 3) != 0
    return f"{x:.1g}" if is_lost else f"{x:z.{decimals}f}"


def journal_table(frame: pd.DataFrame, layout: Layout, digits: int | None) -> pd.DataFrame:
    """Text cells under readable headings. Columns of text, and times, name the rows."""
    frame = frame.reset_index(drop=True)
    if "hazard_ratio" in frame and layout.estimate == "estimate":
        # Beside a hazard ratio, the estimate is its logarithm, and the limits are the ratio's.
        layout = replace(layout, label="Hazard ratio", estimate="hazard_ratio")
    if "group" in frame and (frame["group"] == "all").all():
        frame = frame.drop(columns="group")
    names = [name for name in frame if name in _NUMERIC_KEYS or frame[name].dtype.kind not in "fiu"]
    keys = pd.DataFrame({_heading(name): _key_text(name, frame[name]) for name in names}, frame.index)
    cells = _cells(frame.drop(columns=names), layout, digits)
    table = pd.concat([keys, cells], axis=1)
    candidates = [x for x in layout.across if x in names and 1 < frame[x].nunique() <= _MOST_ACROSS]
    if not candidates or layout.estimate not in frame or keys.shape[1] == 1 or keys.duplicated().any():
        return table
    return _side_by_side(table, keys.columns.tolist(), _heading(candidates[0]))


def captioned(title: str, table: pd.DataFrame) -> list[str | pd.DataFrame]:
    """The title and the table. If all cells side by side are of one kind, the title says which."""
    if _KIND not in table or table[_KIND].nunique() != 1:
        return [title, table]
    return [f"{title}: {table[_KIND].iloc[0].replace('Estimate', 'estimate')}", table.drop(columns=_KIND)]


def _heading(name: str) -> str:
    return _HEADINGS.get(name, METRIC_NAMES.get(name, name.replace("_", " ").capitalize()))


def _key_text(name: str, values: pd.Series) -> list[str]:
    def text(x: object) -> str:
        if isinstance(x, float):
            return "" if np.isnan(x) else f"{x:.6g}" if abs(x) < 1e5 else f"{x:.0f}"
        return METRIC_NAMES.get(str(x), str(x)) if name == "metric" else str(x)

    return [text(x) for x in values]


def _cells(numbers: pd.DataFrame, layout: Layout, digits: int | None) -> pd.DataFrame:
    limits = numbers.filter(["conf_low", "conf_high"])
    # Without n, the events are those between two times of a curve, and would be read as totals.
    left_out = [*_LEFT_OUT, *["n_event"] * ("n_risk" in numbers)]
    if layout.estimate in numbers:
        left_out += ["statistic", "estimate"]
    cells = {}
    for name, values in numbers.items():
        if name == layout.estimate:
            interval = f" ({100 * layout.conf_level:g}% CI)" * bool(limits.notna().any(axis=None))
            rows = zip(values, limits.to_numpy(float), strict=True)
            cells[layout.label + interval] = [estimate_text(x, tuple(ends), digits, layout.missing) for x, ends in rows]
        elif name not in left_out:
            cells[_heading(str(name))] = _column_text(str(name), values, digits)
    return pd.DataFrame(cells, numbers.index)


def _column_text(name: str, values: pd.Series, digits: int | None) -> list[str]:
    if name.startswith("p_"):
        return [p_text(p) for p in values]
    is_count = (values.dropna() % 1 == 0).all()
    return [estimate_text(x, (), 0 if is_count else digits) for x in values]


def _side_by_side(table: pd.DataFrame, keys: list[str], across: str) -> pd.DataFrame:
    """A column per value of `across`, and a row for each kind of cell."""
    rest = [key for key in keys if key != across]
    kinds = [name for name in table if name not in keys]
    levels = table[across].unique().tolist()
    rows = []
    for key, part in table.groupby(rest, sort=False):
        by_level = part.set_index(across).reindex(levels, fill_value="")
        rows += [[*key, kind, *by_level[kind]] for kind in kinds]
    return pd.DataFrame(rows, columns=[*rest, _KIND, *levels])
