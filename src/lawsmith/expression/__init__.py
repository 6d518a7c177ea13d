"""Equations: their operators, their text, their flat form for the kernels, and exports."""
