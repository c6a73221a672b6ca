# Not told k: adds columns and pairs while they pass a test at this level.
name: stepwise
alpha: 0.05
