family: tree
stop.max_errors: null

parts:
  consistency:
    d: 1000
    k: 20
    n: 25..200:25
    decoder: tree
    stop.max_trials: 2000
    stop.max_errors: 200
    view.bounds: none
    view.title: The tree decoder is consistent
  columns:
    d: 10..640:log7
    k: 3
    n: 200
    decoder: [mld, tree]
    stop.max_trials: 10
    view.title: Its time grows like d², not like dᵏ
  salient:
    d: 30
    k: 2..7
    n: 200
    decoder: [mld, tree]
    stop.max_trials: 10
    view.title: And hardly grows with k

claim:
  title: "Proposition 8: a fast decoder for trees"
  statement: >-
    When P and Q are Markov on one tree and S is connected in it, a spanning tree and a dynamic programme find S
    consistently, in time polynomial in d and k.
  verdict: holds
  reading: >-
    In (a) exhaustive search would have to score 3e41 sets. The decoder takes the maximum spanning tree, where the
    supplement misprints "min". The times in (b) and (c) include sampling, and set it against exhaustive `mld` on one
    core. They depend on the machine, so they are drawn and not checked.
  panels:
    columns: {kind: timing}
    salient: {kind: timing}
  checks:
    - says: The error falls as n grows
      part: consistency
      test: falls
      tolerance: 0.05
  quick:
    consistency: {d: 200, n: [50, 100, 250], stop.max_trials: 1000}
    columns: {d: [10, 40, 160]}
    salient: {k: [2, 3, 5]}
