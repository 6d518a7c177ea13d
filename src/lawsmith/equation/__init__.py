"""The one model type, and its passage to and from SymPy."""
