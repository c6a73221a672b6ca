family: table
family.p: [0.8, 0.2]
family.q: [0.3, 0.7]
decoder: [esd, mld]

parts:
  bound:
    d: 1000
    n: 20..400:20
    method: exact
    view.bounds: theorem3
    view.title: The error lies under the bound
  threshold:
    regime: rescaled
    regime.theta: 0.5..7.5:0.25
    d: [1e3, 1e10, 1e30, 1e100]
    decoder: mld
    method: exact
    view.y: linear
    view.bounds: none
    view.title: A sharp threshold forms below 1/B
  decay:
    family: parity
    family.delta: 0.9
    d: 8
    k: [1, 2, 3, 4]
    n: 50
    stop.max_trials: 10000
    view.title: esd's exponent falls as k grows

claim:
  title: "Theorem 3: enough rows"
  statement: >-
    Once n exceeds both A^(2k) and (k/B)·ln((d−k)/k), exhaustive search errs with a probability that falls
    exponentially in n.
  verdict: holds as corrected
  reading: >-
    The bound drawn is the proof's union bound with its count of types squared, as two independent samples need.
    It holds, but bites only where errors are already rare. The true threshold is about half of 1/B. The proof also
    takes B to stay positive as k grows, but `esd`'s cannot exceed the cost of leaving one cell empty, which
    tends to 0; (c) shows this for `parity`.
  panels:
    threshold: {thresholds: [theorem3_theta, transition_theta]}
    decay: {kind: exponents}
  checks:
    - says: The error never exceeds the corrected bound
      part: bound
      test: under
      given: {bound: theorem3_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: The curves steepen about θ = 1/(2·JS), below 1/B
      part: threshold
      test: steepens
      given: {about: transition_theta, below: theorem3_theta}
      tolerance: 0.05
    - says: "`esd`'s B stays under the cost of one empty cell"
      part: decay
      where: decoder=esd
      test: less
      given: {value: exponent, than: empty_cell_cost}
      tolerance: 0
      corrected: true
  quick:
    bound: {n: 40..280:40}
    threshold: {regime.theta: 0.5..7.5:0.5, d: [1e3, 1e10, 1e30]}
    decay: {k: [1, 2, 3]}
