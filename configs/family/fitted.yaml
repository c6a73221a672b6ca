# Estimated from your own table, read as by salexp decode.
name: fitted
data: ???
label: null
positive: null
sep: null
decimal: null
skip: null
bins: 3
include: []
exclude: []
na: []
dependence: true
stand_ins: false
