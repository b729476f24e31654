"""Growing one tree."""

import math
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, Index
from ptmess._compile import compiled_into_callers
from ptmess._learners.trees.counts import PRECISE_COUNTS, TINY
from ptmess._learners.trees.matrix import TOP_CODE, CodeMatrix
from ptmess._learners.trees.nodes import NODE, SPAN, partition
from ptmess._learners.trees.random_numbers import uniform
from ptmess._learners.trees.split_sums import BLOCK_WIDTH, EXPECTED, LOW, N_ROWS, OBSERVED, WIDTH, sum_left_sides

# A node whose draws hold no permitted split gets this many more, so that one unlucky pivot makes no leaf.
SPARE_DRAWS = 3
# Each node has its own stretch of the tree's random numbers, longer than its draws or a factor's levels.
NUMBERS_PER_NODE = 2**20
# A later split must be better by this factor, well above the rounding of float32 sums, so that rounding breaks no ties.
TIE_MARGIN = 1.001
# The least p(1 - p) in a split's variance. A target with all its expected count on one side would divide by 0.
_LEAST_BALANCE = 1e-4
# The variance between a factor's levels is at least this share of its estimate's rough standard error, never 0.
_LEAST_LEVEL_VARIANCE = 0.05
_LEVEL = np.dtype([("observed", float), ("expected", float), ("effect", float)], align=True)


class Rules(NamedTuple):
    """A node looks at `n_draws` blocks of columns, with one cut for each column.

    Each side of a split needs `min_rows` rows, and `min_expected` of the expected count over all targets.
    """

    n_draws: int
    min_rows: int
    min_expected: float
    max_depth: int


class Workspace(NamedTuple):
    """One thread's arrays. After `grow`, they hold the nodes, their sums (nodes, targets) and their splits' gains.

    `head_start` is added, by column, to the gains of the root's splits.
    """

    rows: Array
    spare: Array
    nodes: Array
    sums: Array
    spans: Array
    cuts: Array
    left: Array
    gains: Array
    left_expected: Array
    levels: Array
    split_gains: Array
    head_start: Array


def make_workspace(matrix: CodeMatrix, n_rows: int, n_targets: int, max_nodes: int) -> Workspace:
    return Workspace(
        rows=np.empty(n_rows + 1, np.uint32),
        spare=np.empty(n_rows + 1, np.uint32),
        nodes=np.zeros(max_nodes, NODE),
        sums=np.empty((max_nodes, n_targets), PRECISE_COUNTS),
        spans=np.empty(max_nodes, SPAN),
        cuts=np.empty((2, BLOCK_WIDTH), np.uint8),
        left=np.empty((n_targets, 3, BLOCK_WIDTH), np.float32),
        gains=np.empty(BLOCK_WIDTH),
        left_expected=np.empty(BLOCK_WIDTH),
        levels=np.empty(matrix.n_codes.max(), _LEVEL),
        split_gains=np.empty(max_nodes),
        head_start=np.zeros(len(matrix.codes)),
    )


@compiled_into_callers
def grow(matrix: CodeMatrix, counts: Array, n_rows: int, rules: Rules, seed: int, ranks: Array, work: Workspace) -> int:
    """Grow a tree on work.rows[:n_rows], breadth first, and return its number of nodes.

    `counts` is COUNTS (targets, rows). The factors' ranks are written to `ranks`.
    """
    rows, nodes, sums, spans = work.rows, work.nodes, work.sums, work.spans
    rank_levels(matrix, counts, n_rows, seed, ranks, work)
    spans[0]["depth"], spans[0]["start"], spans[0]["stop"] = 0, 0, n_rows
    n_nodes, at = np.int64(1), np.int64(0)
    sum_node(counts, rows, at, n_rows, sums, at)
    while at < n_nodes:
        depth, start, stop = spans[at]["depth"], spans[at]["start"], spans[at]["stop"]
        all_observed = all_expected = 0.0
        for target in range(len(counts)):
            all_observed += sums[at, target]["observed"]
            all_expected += sums[at, target]["expected"]
        nodes[at]["child"] = nodes[at]["column"] = nodes[at]["low"] = nodes[at]["width"] = 0
        has_room = depth < rules.max_depth and n_nodes + 2 <= len(nodes)
        has_data = all_observed > 0 and stop - start >= 2 * rules.min_rows and all_expected >= 2 * rules.min_expected
        if has_room and has_data and choose_split(matrix, counts, at, all_expected, rules, seed, work):
            middle = partition(rows, work.spare, start, stop, nodes[at], matrix.codes, ranks, matrix.rank_start)
            nodes[at]["child"] = n_nodes
            left = spans[n_nodes]
            left["depth"], left["start"], left["stop"] = depth + 1, start, middle
            right = spans[n_nodes + 1]
            right["depth"], right["start"], right["stop"] = depth + 1, middle, stop
            # Only the smaller child is summed. The other has the rest.
            small = n_nodes + (2 * middle > start + stop)
            large = 2 * n_nodes + 1 - small
            sum_node(counts, rows, np.int64(spans[small]["start"]), np.int64(spans[small]["stop"]), sums, small)
            for target in range(len(counts)):
                whole, part, rest = sums[at, target], sums[small, target], sums[large, target]
                rest["observed"] = max(whole["observed"] - part["observed"], 0.0)
                rest["expected"] = max(whole["expected"] - part["expected"], 0.0)
            n_nodes += 2
        at += 1
    return int(n_nodes)


@compiled_into_callers
def sum_node(counts: Array, rows: Array, start: Index, stop: Index, sums: Array, at: Index) -> None:
    for target in range(len(counts)):
        observed = expected = 0.0
        for i in range(np.uint64(start), np.uint64(stop)):
            observed += counts[target, rows[i]]["observed"]
            expected += counts[target, rows[i]]["expected"]
        sums[at, target]["observed"], sums[at, target]["expected"] = observed, expected


@compiled_into_callers
def choose_split(
    matrix: CodeMatrix, counts: Array, at: Index, all_expected: float, rules: Rules, seed: int, work: Workspace
) -> bool:
    """Write the best of some random splits to node `at`, and say whether any was permitted.

    A draw takes two of the node's rows. The first gives every slot its cut, and missing values side with the second.
    """
    blocks, rows, cuts, left, gains = matrix.blocks, work.rows, work.cuts, work.left, work.gains
    start, stop = work.spans[at]["start"], work.spans[at]["stop"]
    left_expected = work.left_expected
    counter = (at + 1) * NUMBERS_PER_NODE
    first_block = int(uniform(seed, counter) * len(blocks))
    best = 0.0
    for draw in range(rules.n_draws + SPARE_DRAWS):
        if draw >= rules.n_draws and best > 0:
            break
        counter += 2
        block = (first_block + draw) % len(blocks)
        pivot = rows[start + int(uniform(seed, counter) * (stop - start))]
        companion = rows[start + int(uniform(seed, counter + 1) * (stop - start))]
        for slot in range(BLOCK_WIDTH):
            cut = min(blocks[block, pivot, slot], matrix.highest_cut[block, slot])
            low = (blocks[block, companion, slot] > cut) & (cut > 0)
            cuts[LOW, slot], cuts[WIDTH, slot] = low, cut - low
            gains[slot] = left_expected[slot] = 0
        for target in range(len(counts)):
            sum_left_sides(blocks, block, counts, target, rows, start, stop, cuts, left[target])
            observed, expected = work.sums[at, target]["observed"], work.sums[at, target]["expected"]
            for slot in range(BLOCK_WIDTH):
                # The score test of equal ratios on both sides.
                share = left[target, EXPECTED, slot] / (expected + TINY)
                variance = max(share * (1 - share), _LEAST_BALANCE) * (observed + 1)
                gains[slot] += (left[target, OBSERVED, slot] - observed * share) ** 2 / variance
                left_expected[slot] += left[target, EXPECTED, slot]
        for slot in range(BLOCK_WIDTH if at == 0 else 0):
            gains[slot] += work.head_start[matrix.slot_column[block, slot]]
        for slot in range(BLOCK_WIDTH):
            count, expected = left[0, N_ROWS, slot], left_expected[slot]
            if (
                (gains[slot] > best * TIE_MARGIN)
                & (min(count, stop - start - count) >= rules.min_rows)
                & (min(expected, all_expected - expected) >= rules.min_expected)
            ):
                best = gains[slot]
                node = work.nodes[at]
                node["column"] = matrix.slot_column[block, slot]
                node["low"], node["width"] = cuts[LOW, slot], cuts[WIDTH, slot]
    work.split_gains[at] = best
    return best > 0


@compiled_into_callers
def rank_levels(matrix: CodeMatrix, counts: Array, n_rows: int, seed: int, ranks: Array, work: Workspace) -> None:
    """Put each factor's levels in an order for this tree, from its bag alone, and write the ranks to its slots.

    The order is a draw from the posterior of the levels' effects on one target. So a factor without any effect gets
    a random order, and does not win splits by having many levels.
    """
    rows, levels = work.rows, work.levels
    for place, column in enumerate(matrix.factors):
        counter = -(place + 1) * NUMBERS_PER_NODE
        target = int(uniform(seed, counter) * len(counts))
        n_codes, first = matrix.n_codes[column], matrix.rank_start[column]
        for code in range(n_codes):
            levels[code]["observed"] = levels[code]["expected"] = 0
        for i in range(n_rows):
            level = levels[matrix.codes[column, rows[i]]]
            level["observed"] += counts[target, rows[i]]["observed"]
            level["expected"] += counts[target, rows[i]]["expected"]
        observed = expected = TINY
        for code in range(1, n_codes):
            observed += levels[code]["observed"]
            expected += levels[code]["expected"]
        # The variance between levels, by the method of moments: what the residuals have beyond Poisson noise.
        excess = size = TINY
        for code in range(1, n_codes):
            level = levels[code]
            level["expected"] *= observed / expected
            excess += (level["observed"] - level["expected"]) ** 2 - level["expected"]
            size += level["expected"] ** 2
        prior_variance = max(excess / size, _LEAST_LEVEL_VARIANCE / math.sqrt(size + 1))
        lowest, highest = np.inf, -np.inf
        for code in range(1, n_codes):
            level = levels[code]
            variance = 1 / (level["expected"] + 1 / prior_variance)
            # A uniform number has variance 1/12.
            noise = (uniform(seed, counter + code) - 0.5) * math.sqrt(12 * variance)
            level["effect"] = (level["observed"] - level["expected"]) * variance + noise
            lowest, highest = min(lowest, level["effect"]), max(highest, level["effect"])
        ranks[first] = 0
        for code in range(1, n_codes):
            position = (levels[code]["effect"] - lowest) / (highest - lowest + TINY)
            ranks[first + code] = 1 + int(position * (TOP_CODE - 1) + 0.5)
    for block in range(len(matrix.blocks) if len(matrix.factors) else 0):
        for slot in range(BLOCK_WIDTH):
            column = matrix.slot_column[block, slot]
            first = matrix.rank_start[column]
            for i in range(n_rows if first >= 0 else 0):
                matrix.blocks[block, rows[i], slot] = ranks[first + matrix.codes[column, rows[i]]]
