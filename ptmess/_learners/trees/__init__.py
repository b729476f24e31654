"""A multi-target tree engine on observed and expected counts. It knows nothing of survival."""
