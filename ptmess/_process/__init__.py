"""What happened to whom and when: the cohort, its states, its episodes and their risk sets."""
