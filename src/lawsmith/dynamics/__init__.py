"""Differential equations from a time series: proposed in integral form, judged by simulating."""
