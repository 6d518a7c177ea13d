"""The nested network: stacked power-term blocks, grown by score test."""
