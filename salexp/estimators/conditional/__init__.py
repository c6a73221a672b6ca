"""`method=conditional`: draw the salient table alone, and find the chance that noise columns beat it."""
