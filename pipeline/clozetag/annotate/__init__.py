"""A night's run: what to read, the Ray Data plan and its actors."""
