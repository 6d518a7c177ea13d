"""GINN-LP as its paper trains it: Algorithm 1, for many networks at once."""
