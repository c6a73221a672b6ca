# Estimated from your own table, read as by salexp decode.
name: fitted
data: ???
pheno: null
label: null
positive: null
sep: null
decimal: null
skip: null
bins: 3
include: []
exclude: []
na: []
maf: null
max_missing: null
dependence: true
stand_ins: false
