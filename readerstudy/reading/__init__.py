"""Everything after launch: washout, clock, answers and data lock."""
