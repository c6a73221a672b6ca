# Q is uniform; P moves delta of its mass to the cells whose symbols sum to 0.
name: parity
delta: 0.5
alphabet: 2
