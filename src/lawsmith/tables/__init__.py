"""Read a table as people really save it, and choose the columns and rows to fit."""
