# Every other column is a processed copy of the first salient one: for its symbol a, it shows shows[a].
name: redundant
p: [0.1, 0.4, 0.1, 0.4]
q: [0.3, 0.1, 0.5, 0.1]
shows: [0, 0, 2, 2]
flip: 0.0
