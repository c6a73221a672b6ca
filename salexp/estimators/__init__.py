"""One class a method: what it applies to, its cost, its tally and its stopping rule."""
