# Any salient tables, with noise so rare that (d - k) H(noise) = M k.
name: sparse
M: 1.0
p: null
q: null
alphabet: 2
