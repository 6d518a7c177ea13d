"""Problems with known laws, their data, and the verdicts on a recovery."""
