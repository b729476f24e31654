"""R formulas: parsed, expanded into terms, and never run as Python."""
