"""What a user knows of a law, and formulas with named constants on their rows."""
