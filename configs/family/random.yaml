# Tables drawn from the seed, with log-likelihood ratios within ±L.
name: random
L: 2.0
seed: 0
alphabet: 2
