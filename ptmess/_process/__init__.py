"""What happened to whom and when: the cohort, its states, its stays in them and their risk sets."""
