"""A multi-target tree engine on observed and expected amounts. It knows nothing of survival."""
