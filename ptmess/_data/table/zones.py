"""Dates typed in a formula, which are meant in the time zone of the column that they meet."""

from dataclasses import replace

import pandas as pd

from ptmess._data.table.dates import ISO_DATE
from ptmess._data.table.frame import Frame
from ptmess._formula.syntax import Node


def in_zone_of_columns(node: Node, frame: Frame) -> Node:
    """The expression with the offset of its first zoned column written into each date that has none."""
    if not any(map(_is_local_date, node.walk())):
        return node
    for name in node.columns():
        if frame.column(name).kind == "date":
            dates = frame.series(name)[~pd.isna(frame.column(name).values)]
            if len(dates) and pd.Timestamp(dates.iloc[0]).tz is not None:
                return _localized(node, dates)
    return node


def _is_local_date(node: Node) -> bool:
    date = ISO_DATE.fullmatch(node.text.strip()) if node.kind == "string" else None
    return date is not None and not date["offset"]


def _localized(node: Node, dates: pd.Series) -> Node:
    if not _is_local_date(node):
        return replace(node, children=tuple(_localized(child, dates) for child in node.children))
    local = pd.to_datetime(node.text, errors="coerce")
    if pd.isna(local):
        return node
    # Text keeps only offsets, which change with the season: the nearest row has the one that applies.
    distance = (pd.to_datetime(dates, utc=True, format="ISO8601") - local.tz_localize("UTC")).abs()
    zone = pd.Timestamp(dates.iloc[distance.argmin()]).tz
    return replace(node, text=local.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").isoformat())
