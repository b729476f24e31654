"""The built-in learners: a joint forest alone, or blended with forests per event, an additive model and boosting."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._members.additive import Additive
from ptmess._members.binning import Binning
from ptmess._members.sampling import Sampling
from ptmess._trees.forest import Forest
from ptmess._trees.nodes import Trees
from ptmess._workers import Workers, blocks

MEMBERS = ("joint_forest", "event_forest", "additive", "boosting", "other_events")
_ROWS_PER_TASK = 16_384


@dataclass(frozen=True)
class Hybrid:
    """A sum of members whose blend weights are already in their values.

    additive[fold] and boosted[event][fold] never saw that fold; new rows get the mean over the folds.
    `shares` (events, members) is for display only. `offset` brings each event's mean training score to 0.
    """

    encoder: Binning
    shares: Array
    offset: Array
    joint: Forest | None = None
    own: tuple[Forest, ...] = ()
    additive: tuple[Additive, ...] = ()
    boosted: tuple[tuple[Trees, ...], ...] = ()

    @property
    def held_out_by(self) -> str:
        return "out of bag and cross-fitted" if self.additive else "out of bag"

    def predict(self, inputs: Array, workers: Workers, held_out: Sampling | None = None) -> Array:
        return np.concatenate(
            workers.map(lambda rows: self._predict(inputs, rows, held_out), row_blocks(inputs.shape[1], workers))
        ).T

    def _predict(self, codes: Array, rows: Array, held_out: Sampling | None) -> Array:
        if self.joint is None:
            return np.zeros((len(rows), len(self.shares)))
        unit = held_out.unit if held_out else None
        scores = self.joint.predict(codes, rows, unit) + self.offset
        for k, forest in enumerate(self.own):
            scores[:, k] += forest.predict(codes, rows, unit)[:, 0]
        for fold, additive in enumerate(self.additive):
            chosen = held_out.fold[rows] == fold if held_out else slice(None)
            part = additive.predict(codes, rows[chosen])
            for k, trees in enumerate(self.boosted):
                part[:, k] += trees[fold].total(codes, rows[chosen])[0][:, 0]
            scores[chosen] += part if held_out else part / len(self.additive)
        return scores


def row_blocks(n_rows: int, workers: Workers) -> list[Array]:
    """Blocks that fit the cache, and share evenly among the threads."""
    n_rounds = -(-n_rows // (_ROWS_PER_TASK * workers.n_threads))
    size = max(-(-n_rows // max(n_rounds * workers.n_threads, 1)), 256)
    return [np.arange(block.start, block.stop, dtype=np.uint32) for block in blocks(n_rows, size)]
