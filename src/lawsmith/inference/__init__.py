"""What can be said of an equation: its constants' errors, its rivals, and a verdict."""
