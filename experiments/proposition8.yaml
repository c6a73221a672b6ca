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
    view.title: Its time grows at most like d², not dᵏ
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
    If P and Q are Markov on one tree (A4) and S is connected in it (A5), then for fixed d and k a spanning tree and a
    dynamic programme find S consistently, in time O(dk² + nd²A²).
  verdict: holds
  reading: >-
    In (a) exhaustive search would have to score 3e41 sets. The decoder takes the maximum spanning tree, where the
    supplement misprints "min". The times in (b) and (c) include sampling, and set it against exhaustive `mld` on one
    core. They depend on the machine, so only their growth is checked. A5 has to mean edges that carry dependence:
    independent salient columns lie on a tree too, but the decoder has no way to join them.
  panels:
    columns: {kind: timing}
    salient: {kind: timing}
  checks:
    - says: The error falls as n grows
      part: consistency
      test: falls
      tolerance: 0.05
    - says: The tree decoder's time grows no faster than d²
      part: columns
      test: grows_at_most
      given: {decoder: tree, along: d, power: 2}
      tolerance: 0.1
    - says: Nor than k²
      part: salient
      test: grows_at_most
      given: {decoder: tree, along: k, power: 2}
      tolerance: 0.1
  quick:
    consistency: {d: 200, n: [50, 100, 250], stop.max_trials: 1000}
    columns: {d: [10, 40, 160]}
    salient: {k: [2, 3, 5]}
