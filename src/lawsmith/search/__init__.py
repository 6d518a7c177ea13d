"""The search for an equation. It knows nothing of scikit-learn or SymPy."""
