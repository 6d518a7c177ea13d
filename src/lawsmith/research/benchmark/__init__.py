"""Problems with known laws, their data, and the recovery checks."""
