# d = n^gamma
name: polynomial
gamma: 1.0
