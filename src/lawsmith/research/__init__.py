"""What the papers need: benchmark suites, recovery checks, figures and the workflow."""
