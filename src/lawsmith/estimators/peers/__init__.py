"""Adapters for other symbolic regressors, as baselines and as an ensemble's secondary."""
