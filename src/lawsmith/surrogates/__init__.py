"""Short formulas that mimic a black box: what `lawsmith explain` does."""
