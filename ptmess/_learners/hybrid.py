"""The built-in learner: members, blended for each event."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._learners.binning import Binning
from ptmess._learners.blend import Blend, WeightPrior, blend
from ptmess._learners.members.members import MEMBERS
from ptmess._learners.protocol import Learned, Member
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._stored import Stored, is_array, require
from ptmess._workers import Workers, one_blas_thread

# Another event's risk factors may not carry over, so the data must earn them more weight than this.
_BORROWED = 0.03
# A block's row numbers and sums stay in the processor's cache. A much smaller one is not worth a task of its own.
_MOST_BLOCK_ROWS = 16_384
_FEWEST_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Hybrid:
    """A sum of members whose blend weights are already in their values.

    `offset` brings each event's mean training score to 0. Event k then takes borrowing[k, j] of event j's score.
    `shares` is for display only.
    """

    encoder: Binning
    members: dict[str, Member]
    shares: dict[str, Array]
    offset: Array
    borrowing: Array

    @property
    def held_out_by(self) -> str:
        ways = dict.fromkeys(member.held_out_by for member in self.members.values())
        return " and ".join(ways) or "out of bag"

    def predict(self, codes: Array, workers: Workers, held_out: Sampling | None = None) -> Array:
        def total(rows: Array) -> Array:
            scores = np.tile(self.offset, (len(rows), 1))
            for member in self.members.values():
                scores += member.predict(codes, rows, held_out)
            return np.einsum("ij,kj->ik", scores, self.borrowing)

        return np.concatenate(workers.map(total, _row_blocks(codes.shape[1], workers))).T

    def store(self) -> Stored:
        return {
            "binning": self.encoder.store(),
            "members": {name: member.store() for name, member in self.members.items()},
            "shares": dict(self.shares),
            "offset": self.offset,
            "borrowing": self.borrowing,
        }

    @classmethod
    def restore(cls, stored: Stored, n_levels: Array, n_events: int) -> "Hybrid":
        binning = Binning.restore(stored["binning"], n_levels)
        require(stored["members"].keys() <= MEMBERS.keys(), "members")
        members = {
            name: MEMBERS[name].kind.restore(member, binning.n_codes, n_events)
            for name, member in stored["members"].items()
        }
        for per_event in (stored["offset"], *stored["shares"].values()):
            require(is_array(per_event, float, n_events) and np.isfinite(per_event).all(), "weights")
        require(is_array(stored["borrowing"], float, n_events, n_events), "weights")
        return cls(binning, members, dict(stored["shares"]), stored["offset"], stored["borrowing"])


def _row_blocks(n_rows: int, workers: Workers) -> list[Array]:
    """Blocks that fit the cache, and share evenly among the threads."""
    per_thread = n_rows // (_MOST_BLOCK_ROWS * workers.n_threads) + 1
    shares = workers.shares(n_rows, per_thread, _FEWEST_BLOCK_ROWS)
    return [np.arange(share.start, share.stop, dtype=np.uint32) for share in shares]


def fit_hybrid(training: Training, priors: dict[str, float] | None = None) -> Learned:
    """Blend the members that `priors` names; by default all, with the priors of their table."""
    training.require_folds()
    priors = priors or {name: entry.prior for name, entry in MEMBERS.items()}
    encoder = training.binned.binning
    if not len(training.binned.columns):
        scores = np.zeros((len(training.outcomes), len(training.cohort)))
        return Learned(Hybrid(encoder, {}, {}, np.zeros(len(scores)), np.eye(len(scores))), scores)
    with one_blas_thread():
        fitted = {name: member for name in priors if (member := MEMBERS[name].kind.fit(training))}
        weights, offset, scores = _blend_events(training, fitted, priors)
        borrowing, scores = _borrow(training, scores)
    members = {name: member.weighted(weights[name]) for name, member in fitted.items()}
    return Learned(Hybrid(encoder, members, _shares(weights, borrowing), offset, borrowing), scores)


def held_out_scores(member: Member, training: Training) -> Array:
    """The training rows' out-of-sample scores: (events, variants, rows)."""
    n_rows, workers = len(training.cohort), training.workers
    predict = partial(member.predict, training.binned.codes, held_out=training.sampling)
    scores = np.vstack(workers.map(predict, _row_blocks(n_rows, workers), "Out of sample"))
    return scores.T.reshape(len(training.outcomes), -1, n_rows)


def _blend_events(
    training: Training, members: dict[str, Member], priors: dict[str, float]
) -> tuple[dict[str, Array], Array, Array]:
    """Each member's weights (events, variants), each event's offset, and the cross-fitted scores (events, rows)."""
    held_out = {name: held_out_scores(member, training) for name, member in members.items()}
    n_variants = {name: scores.shape[1] for name, scores in held_out.items()}
    member_of = np.repeat(list(n_variants), list(n_variants.values()))
    share = np.array([1 / n_variants[name] for name in member_of])
    mean = share * [priors[name] for name in member_of]
    # A member that has nothing to offer on these data leaves its weight to the others.
    prior = WeightPrior(mean * sum(priors.values()) / mean.sum(), share)
    row_weights = [outcomes.mass for outcomes in training.outcomes]
    risk_sets = training.risk_sets

    def for_event(event: int) -> tuple[Array, float, Array]:
        variants = np.vstack([own[event] for own in held_out.values()])
        means = divide(np.einsum("mi,i", variants, row_weights[event]), row_weights[event].sum())
        variants -= means[:, None]
        weights, scores = blend(variants.T, prior, risk_sets[event], training.sampling.fold)
        return weights, -float(weights @ means), scores

    per_event = training.workers.for_rows(len(training.cohort)).map(for_event, range(len(risk_sets)), "Blending")
    weights, offset, scores = map(np.array, zip(*per_event, strict=True))
    return {name: weights[:, member_of == name] for name in priors}, offset, scores


def _borrow(training: Training, scores: Array) -> tuple[Array, Array]:
    """A second blend, of all events' scores, for each event: the weights (events, events) and the new scores."""
    n_events, risk_sets = len(scores), training.risk_sets
    if n_events == 1:
        return np.eye(1), scores

    def for_event(event: int) -> Blend:
        is_own = np.arange(n_events) == event
        prior = WeightPrior(
            np.where(is_own, 1 - _BORROWED, _BORROWED / (n_events - 1)), np.where(is_own, 1, 1 / (n_events - 1))
        )
        return blend(scores.T, prior, risk_sets[event], training.sampling.fold)

    weights, borrowed = zip(
        *training.workers.for_rows(len(training.cohort)).map(for_event, range(n_events), "Blending"), strict=True
    )
    return np.array(weights), np.array(borrowed)


def _shares(weights: dict[str, Array], borrowing: Array) -> dict[str, Array]:
    if len(weights) == 1:
        return {}
    kept = divide(np.diag(borrowing), borrowing.sum(axis=1), otherwise=1)
    totals = {name: own.sum(axis=1) for name, own in weights.items()}
    overall = np.sum(list(totals.values()), axis=0)
    shares = {name: kept * divide(total, overall) for name, total in totals.items()}
    return shares | {"other_events": 1 - kept} if len(borrowing) > 1 else shares
