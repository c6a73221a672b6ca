"""Ways to find an error rate: a cell in, a tally out."""
