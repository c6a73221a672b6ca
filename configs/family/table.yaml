# Your own salient tables, flat in C order, and one iid noise law whose length is the alphabet size.
# Without p and q: independent columns, 98% the first symbol under P and the last under Q.
name: table
p: null
q: null
noise: [0.5, 0.5]
