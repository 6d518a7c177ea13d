"""Meijer's G-function on arrays."""
