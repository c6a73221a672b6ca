# product, with other columns that copy the salient ones, wrongly with chance flip.
name: proxy
delta: 0.5
copies: 1
flip: 0.1
alphabet: 2
