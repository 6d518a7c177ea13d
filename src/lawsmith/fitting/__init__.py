"""What every method shares: least squares, snapping and the selection score."""
