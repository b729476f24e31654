"""Columns that number the rows."""

from collections.abc import Iterator

from ptmess._data.checks.measures import counts_rows
from ptmess._data.checks.scan import Leak, Scan
from ptmess._data.design.dot import NO_HEADER

_INDEX_NAMES = ("index", "level_0", "X", "__index_level_0__")


def saved_indexes(scan: Scan) -> Iterator[Leak]:
    for i, name in enumerate(scan.names):
        is_counter = name in _INDEX_NAMES and counts_rows(scan.values[i])
        if (is_counter or NO_HEADER.fullmatch(name)) and scan.unnamed[i]:
            yield Leak((name,), "looks like a saved index (reading the file with index_col=0 avoids it)")
