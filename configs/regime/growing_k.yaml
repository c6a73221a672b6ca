# The largest k with n > exp(2 k ln A / (1 - epsilon)).
name: growing_k
epsilon: 0.1
