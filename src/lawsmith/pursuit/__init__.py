"""Symbolic Pursuit: a sum of curves, each along one direction, that stands in for a black box."""
