# Markov on a chain, star or random tree. An edge changes the symbol with chance flip;
# inside the salient set, flip_p under P and flip_q under Q.
name: tree
shape: chain
flip: 0.2
flip_p: 0.1
flip_q: 0.3
seed: 0
alphabet: 2
