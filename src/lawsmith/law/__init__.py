"""What a user keeps: predictions, intervals, exports and the model file."""
