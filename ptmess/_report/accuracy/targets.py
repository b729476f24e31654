"""What a row of a table of accuracy is about: an event, and one of several landmarks."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Target(NamedTuple):
    """`landmark` is None where the tables have no column for it."""

    event: str
    landmark: float | None = None

    @property
    def columns(self) -> dict[str, Any]:
        return {"event": self.event} | ({} if self.landmark is None else {"landmark": self.landmark})

    def __repr__(self) -> str:
        return repr(self.event) + ("" if self.landmark is None else f" from the landmark {self.landmark:g}")


def landmark_note(name: str) -> str:
    return f"Landmark: {name}."


def merged_notes(notes: Mapping[float | None, Sequence[str]]) -> list[str]:
    """Those of all landmarks once, and then each landmark's own."""
    shared = [note for note in next(iter(notes.values())) if all(note in others for others in notes.values())]
    own = {landmark: [note for note in each if note not in shared] for landmark, each in notes.items()}
    lines = []
    for landmark, each in own.items():
        if rest := [note for note in each if note != landmark_note(f"{landmark:g}")]:
            lines.append(f"From {landmark:g}: {' '.join(rest)}")
    return [*shared, *lines]
