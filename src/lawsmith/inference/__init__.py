"""How sure a fit is: its likelihood, its errors, its held-out error and its verdict."""
