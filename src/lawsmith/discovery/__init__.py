"""The one way from a table, and what is known of it, to a law or a system."""
