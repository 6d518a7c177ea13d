"""What the rows say of an equation: its standard errors, its rivals and the verdict."""
