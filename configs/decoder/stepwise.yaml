# Not told k: adds columns and pairs while they pass a test at this level.
alpha: 0.05
