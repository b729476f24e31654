"""The record of format 1. Its JSON wraps each value in a tag, such as {"float": "inf"} or {"Design": {...}}."""

from typing import Any

from ptmess._storage.format_1.hazards import migrate_hazards
from ptmess._storage.format_1.learner import migrate_learner
from ptmess._storage.format_1.summary import migrate_settings, migrate_summary
from ptmess._stored import Stored

# Format 1 kept nothing about the training columns.
_UNKNOWN_COLUMNS: Stored = {"empty_levels": [], "kinds": [], "ranges": None, "orders": [], "labels": []}


def migrate(tagged: Stored) -> Stored:
    old = _without_tags(tagged)
    return {
        "formula": old["formula"],
        "weights_column": old["weights_column"],
        "settings": migrate_settings(old["summary"]),
        "codings": [coding | {"compared": []} for coding in old["codings"]],
        "design": old["design"] | _UNKNOWN_COLUMNS,
        "terminal": [{"event": event, "rules_out": others} for event, others in old["terminal"].items()],
        "model": {"learner": migrate_learner(old["model"]["learner"]), "hazards": migrate_hazards(old["model"])},
        "summary": migrate_summary(old["summary"]),
    }


def _without_tags(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_tags(item) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "float":
        return float(content)
    if tag == "expression":
        return content
    return {key: _without_tags(item) for key, item in content.items()}
