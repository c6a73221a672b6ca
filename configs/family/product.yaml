# Independent salient columns, uniform under Q; P moves delta of each one's mass to symbol 0.
name: product
delta: 0.5
alphabet: 2
