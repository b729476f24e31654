"""The hazards of all transitions: from episodes and scores to one multi-state model."""
