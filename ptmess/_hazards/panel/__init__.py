"""Events that are seen only at visits: the likelihood of what was observed, whatever happened in between."""
