"""The Python half of the R package in r_bridge/ptmess/. Only R imports it."""
