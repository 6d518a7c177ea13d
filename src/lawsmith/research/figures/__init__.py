"""Figures, drawn from the summary table alone."""
