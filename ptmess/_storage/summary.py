"""The summary's section: counts and figures, without sentences."""

from ptmess._inference.groups import N_PARTS
from ptmess._report.fitted.history import HistoryFindings
from ptmess._report.fitted.summary import Findings, RowCount
from ptmess._stored import Stored, is_array, require


def store_findings(findings: Findings) -> Stored:
    return {
        "n_rows": findings.n_rows,
        "n_terms": findings.n_terms,
        "n_clusters": findings.n_clusters,
        "has_weights": findings.has_weights,
        "has_delayed_entry": findings.has_delayed_entry,
        "held_out_by": findings.held_out_by,
        "notes": [{"kind": note.kind, "n_rows": note.n_rows, "event": note.event} for note in findings.notes],
        "figures": findings.figures,
        "history": findings.history and _store_history(findings.history),
        "risk_cuts": findings.risk_cuts,
    }


def restore_findings(section: Stored) -> Findings:
    cuts = section["risk_cuts"]
    require(cuts is None or is_array(cuts, float, len(section["figures"]["n"]), N_PARTS - 1), "cuts of risk groups")
    return Findings(
        n_rows=section["n_rows"],
        n_terms=section["n_terms"],
        n_clusters=section["n_clusters"],
        has_weights=section["has_weights"],
        has_delayed_entry=section["has_delayed_entry"],
        held_out_by=section["held_out_by"],
        notes=tuple(RowCount(note["kind"], note["n_rows"], note["event"]) for note in section["notes"]),
        figures=section["figures"],
        history=section["history"] and _restore_history(section["history"]),
        risk_cuts=cuts,
    )


def _store_history(history: HistoryFindings) -> Stored:
    return {
        "transitions": history.transitions,
        "log_ratio": history.log_ratio,
        "std_error": history.std_error,
        "n_after": history.n_after,
    }


def _restore_history(section: Stored) -> HistoryFindings:
    return HistoryFindings(
        transitions=section["transitions"],
        log_ratio=section["log_ratio"],
        std_error=section["std_error"],
        n_after=section["n_after"],
    )
