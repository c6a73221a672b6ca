# Forward selection on the mld score.
name: greedy
