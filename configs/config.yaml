# The root config: what `salexp run` does unless told otherwise. docs/keys.md describes each key.
defaults:
  - _self_
  - family: table
  - regime: grid
  - decoder: [esd, mld] # a list sweeps
  - backend: local

# A size that is null is left to the family or the regime.
n: null
d: null
k: null
ratio: 1.0
method: plain
seed: 0
stop:
  max_trials: auto
  max_errors: 200
  relative_error: auto

out: results/run
jobs: null # all cores
plot: true
bounds: true
shard: null
