"""Format 1 kept its settings and counts only in the summary's sentences, so they are read back from those."""

import re

from ptmess._stored import Stored

_METHOD = r"PT-MESS fit: (?P<method>\w+), (?P<n_trees>\d+) trees, (?P<encoding>\w+) encoding"
_DATA = (
    r"Data: (?P<n_rows>[\d,]+) rows used, (?P<n_terms>[\d,]+) terms?(, (?P<n_clusters>[\d,]+) clusters)?"
    r"(?P<weights>, sampling weights)?(?P<entry>, delayed entry)?"
)
_CAPTION = r"Harrell's C for the cause-specific hazard, (?P<held_out_by>.+), with 95% limits:"
_NOTES = {
    "empty": r"Empty rows ignored",
    "weightless": r"Rows of weight 0 left out",
    "no_outcome": r"Rows with no outcome for (?P<event>.*)",
    "stopped_early": r"Rows last seen for (?P<event>.*) before a terminal event, which still competes",
    "incomplete": r"Rows with a missing covariate, all kept",
}


def migrate_settings(old: Stored) -> Stored:
    line = _read(_METHOD, old["_heading"][0])
    return {"method": line["method"], "encoding": line["encoding"], "n_trees": int(line["n_trees"]), "seed": None}


def migrate_summary(old: Stored) -> Stored:
    line = _read(_DATA, old["_heading"][2])
    return {
        "n_rows": _count(line["n_rows"]),
        "n_terms": _count(line["n_terms"]),
        "n_clusters": _count(line["n_clusters"]) if line["n_clusters"] else None,
        "has_weights": bool(line["weights"]),
        "has_delayed_entry": bool(line["entry"]),
        "held_out_by": _read(_CAPTION, old["_caption"])["held_out_by"],
        "notes": [_note(sentence) for sentence in old["_notes"]],
        "figures": old["_columns"],
        "history": None,
        "risk_cuts": None,
    }


def _note(sentence: str) -> Stored:
    subject, _, count = sentence.removesuffix(".").rpartition(": ")
    for kind, pattern in _NOTES.items():
        if match := re.fullmatch(pattern, subject, re.DOTALL):
            return {"kind": kind, "n_rows": _count(count), "event": match.groupdict().get("event")}
    raise ValueError("an unknown note in its summary")


def _read(pattern: str, sentence: str) -> re.Match[str]:
    if match := re.fullmatch(pattern, sentence):
        return match
    raise ValueError("an unknown line in its summary")


def _count(text: str) -> int:
    return int(text.replace(",", ""))
