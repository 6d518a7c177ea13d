"""Curves as sums and products of shapes that have a centre and a width."""
