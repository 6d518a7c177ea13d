"""GINN-LP: a growing network of power terms."""
