"""When two scores count as equal."""

# Scores this close tie, so that rounding error never picks a winner.
TIE = 1e-12
