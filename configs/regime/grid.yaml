# n, d and k as given.
name: grid
