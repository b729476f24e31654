"""Growing one tree."""

import math
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, Index
from ptmess._compile import compiled
from ptmess._trees.chance import uniform
from ptmess._trees.lanes import LANES, sum_left_sides
from ptmess._trees.nodes import NODE, partition
from ptmess._trees.table import TOP_CODE, Table

# A node whose draws hold no permitted split gets this many more.
SPARE_DRAWS = 3
# Each node has its own stretch of the tree's random numbers.
NUMBERS_PER_NODE = 2**20
# A later split must be better by this factor, so that rounding breaks no ties.
TIE_MARGIN = 1.001


class Rules(NamedTuple):
    """A node looks at `n_draws` blocks of lanes, with one cut for each lane.

    Each side of a split needs `min_rows` rows, and `min_expected` of the expected amount over all targets.
    """

    n_draws: int
    min_rows: int
    min_expected: float
    max_depth: int


class Workspace(NamedTuple):
    """One thread's arrays. After `grow`, they hold the nodes and each node's sums (nodes, targets, 2)."""

    rows: Array
    spare: Array
    nodes: Array
    sums: Array
    spans: Array
    cuts: Array
    left: Array
    gains: Array
    levels: Array


def make_workspace(table: Table, n_rows: int, n_targets: int, max_nodes: int) -> Workspace:
    return Workspace(
        rows=np.empty(n_rows + 1, np.uint32),
        spare=np.empty(n_rows + 1, np.uint32),
        nodes=np.zeros(max_nodes, NODE),
        sums=np.empty((max_nodes, n_targets, 2)),
        spans=np.empty((max_nodes, 3), np.intp),
        cuts=np.empty((2, LANES), np.uint8),
        left=np.empty((n_targets, 3, LANES), np.float32),
        gains=np.empty((2, LANES)),
        levels=np.empty((2, table.n_codes.max())),
    )


@compiled
def grow(table: Table, amounts: Array, n_rows: int, rules: Rules, seed: int, ranks: Array, work: Workspace) -> int:
    """Grow a tree on work.rows[:n_rows], breadth first, and return its number of nodes.

    `amounts` is float32 (targets, rows, 2): observed and expected. The factors' ranks are written to `ranks`.
    """
    rows, nodes, sums, spans = work.rows, work.nodes, work.sums, work.spans
    rank_levels(table, amounts, n_rows, seed, ranks, work)
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, 0, n_rows
    n_nodes, at = np.int64(1), np.int64(0)
    while at < n_nodes:
        depth, start, stop = spans[at, 0], spans[at, 1], spans[at, 2]
        all_observed = all_expected = 0.0
        for target in range(len(amounts)):
            observed = expected = 0.0
            for i in range(np.uint64(start), np.uint64(stop)):
                observed += amounts[target, rows[i], 0]
                expected += amounts[target, rows[i], 1]
            sums[at, target, 0], sums[at, target, 1] = observed, expected
            all_observed += observed
            all_expected += expected
        nodes[at]["child"] = nodes[at]["column"] = nodes[at]["low"] = nodes[at]["width"] = 0
        has_room = depth < rules.max_depth and n_nodes + 2 <= len(nodes)
        has_data = all_observed > 0 and stop - start >= 2 * rules.min_rows and all_expected >= 2 * rules.min_expected
        if has_room and has_data and choose_split(table, amounts, at, all_expected, rules, seed, work):
            middle = partition(rows, work.spare, start, stop, nodes[at], table.codes, ranks, table.rank_start)
            nodes[at]["child"] = n_nodes
            spans[n_nodes, 0], spans[n_nodes, 1], spans[n_nodes, 2] = depth + 1, start, middle
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1], spans[n_nodes + 1, 2] = depth + 1, middle, stop
            n_nodes += 2
        at += 1
    return int(n_nodes)


@compiled
def choose_split(
    table: Table, amounts: Array, at: Index, all_expected: float, rules: Rules, seed: int, work: Workspace
) -> bool:
    """Write the best of some random splits to node `at`, and say whether any was permitted.

    A draw takes two of the node's rows. The first gives every lane its cut, and missing values side with the second.
    """
    lanes, rows, cuts, left, gains = table.lanes, work.rows, work.cuts, work.left, work.gains
    start, stop = work.spans[at, 1], work.spans[at, 2]
    counter = (at + 1) * NUMBERS_PER_NODE
    first_block = int(uniform(seed, counter) * len(lanes))
    best = 0.0
    for draw in range(rules.n_draws + SPARE_DRAWS):
        if draw >= rules.n_draws and best > 0:
            break
        counter += 2
        block = (first_block + draw) % len(lanes)
        pivot = rows[start + int(uniform(seed, counter) * (stop - start))]
        companion = rows[start + int(uniform(seed, counter + 1) * (stop - start))]
        for lane in range(LANES):
            cut = min(lanes[block, pivot, lane], table.highest_cut[block, lane])
            low = (lanes[block, companion, lane] > cut) & (cut > 0)
            cuts[0, lane], cuts[1, lane] = low, cut - low
            gains[0, lane] = gains[1, lane] = 0
        for target in range(len(amounts)):
            sum_left_sides(lanes, block, amounts, target, rows, start, stop, cuts, left[target])
            observed, expected = work.sums[at, target, 0], work.sums[at, target, 1]
            for lane in range(LANES):
                # The score test of equal ratios on both sides.
                share = left[target, 1, lane] / (expected + 1e-30)
                spread = max(share * (1 - share), 1e-4) * (observed + 1)
                gains[0, lane] += (left[target, 0, lane] - observed * share) ** 2 / spread
                gains[1, lane] += left[target, 1, lane]
        for lane in range(LANES):
            count, expected = left[0, 2, lane], gains[1, lane]
            if (
                (gains[0, lane] > best * TIE_MARGIN)
                & (min(count, stop - start - count) >= rules.min_rows)
                & (min(expected, all_expected - expected) >= rules.min_expected)
            ):
                best = gains[0, lane]
                node = work.nodes[at]
                node["column"], node["low"], node["width"] = (
                    table.lane_column[block, lane],
                    cuts[0, lane],
                    cuts[1, lane],
                )
    return best > 0


@compiled
def rank_levels(table: Table, amounts: Array, n_rows: int, seed: int, ranks: Array, work: Workspace) -> None:
    """Put each factor's levels in an order for this tree, from its bag alone, and write the ranks to the lanes.

    The order is a draw from the posterior of the levels' effects on one target. So a factor without any effect gets
    a random order, and does not win splits by having many levels.
    """
    rows, levels = work.rows, work.levels
    for place, column in enumerate(table.factors):
        counter = -(place + 1) * NUMBERS_PER_NODE
        target = int(uniform(seed, counter) * len(amounts))
        n_codes, first = table.n_codes[column], table.rank_start[column]
        for code in range(n_codes):
            levels[0, code] = levels[1, code] = 0
        for i in range(n_rows):
            levels[0, table.codes[column, rows[i]]] += amounts[target, rows[i], 0]
            levels[1, table.codes[column, rows[i]]] += amounts[target, rows[i], 1]
        observed = expected = 1e-30
        for code in range(1, n_codes):
            observed += levels[0, code]
            expected += levels[1, code]
        excess = size = 1e-30
        for code in range(1, n_codes):
            levels[1, code] *= observed / expected
            levels[0, code] -= levels[1, code]
            excess += levels[0, code] ** 2 - levels[1, code]
            size += levels[1, code] ** 2
        prior_variance = max(excess / size, 0.05 / math.sqrt(size + 1))
        lowest, highest = np.inf, -np.inf
        for code in range(1, n_codes):
            variance = 1 / (levels[1, code] + 1 / prior_variance)
            noise = (uniform(seed, counter + code) - 0.5) * math.sqrt(12 * variance)
            levels[0, code] = levels[0, code] * variance + noise
            lowest, highest = min(lowest, levels[0, code]), max(highest, levels[0, code])
        ranks[first] = 0
        for code in range(1, n_codes):
            ranks[first + code] = 1 + int(
                (levels[0, code] - lowest) / (highest - lowest + 1e-30) * (TOP_CODE - 1) + 0.5
            )
    for block in range(len(table.lanes) if len(table.factors) else 0):
        for lane in range(LANES):
            column = table.lane_column[block, lane]
            first = table.rank_start[column]
            for i in range(n_rows if first >= 0 else 0):
                table.lanes[block, rows[i], lane] = ranks[first + table.codes[column, rows[i]]]
