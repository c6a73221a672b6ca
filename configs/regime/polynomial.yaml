# d = n^gamma
gamma: 1.0
