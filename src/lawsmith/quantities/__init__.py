"""What the numbers of a column mean: their unit, or the date that they count from."""
