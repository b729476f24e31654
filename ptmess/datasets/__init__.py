"""Example data, with one row per subject."""

from ptmess.datasets._bundled import load_colon, load_mgus2, load_rotterdam

__all__ = ["load_colon", "load_mgus2", "load_rotterdam"]
