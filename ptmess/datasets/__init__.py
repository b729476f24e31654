"""Example data, with one row per subject, or per visit in pbcseq."""

from ptmess.datasets._bundled import load_colon, load_gbsg, load_mgus2, load_pbcseq, load_rotterdam
from ptmess.datasets._simulated import simulate_illness_death, simulate_synthetic

__all__ = [
    "load_colon",
    "load_gbsg",
    "load_mgus2",
    "load_pbcseq",
    "load_rotterdam",
    "simulate_illness_death",
    "simulate_synthetic",
]
