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
  pair:
    family: parity
    family.delta: 0.9
    d: 6
    k: 2
    n: 100..1000:100
    method: importance
    stop.max_trials: 200000
    stop.relative_error: 0.1
    view.bounds: theorem3
    view.title: It does so for two salient columns too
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
    Under A1 to A3, suppose that for some ε > 0, n eventually exceeds both g1 = A^(2k/(1−ε)) and
    g2 = (k/B)·ln((d−k)/k). Then exhaustive search errs with probability O(e^(−nc)), where c is B less the limit
    superior of (k/n)·ln((d−k)/k).
  verdict: holds as corrected
  reading: >-
    The bound drawn is the proof's union bound with its count of types squared, as two independent samples need.
    It holds, but bites only where errors are already rare. In (c) the transition is at about half of g2,
    which is θ = 1/B. The proof also
    takes B to stay positive as k grows, but `esd`'s cannot exceed the cost of leaving one cell empty, which
    tends to 0; (d) shows this for `parity`.
  panels:
    threshold: {thresholds: [transition_theta, theorem3_theta]}
    decay: {kind: exponents}
  checks:
    - says: The error never exceeds the corrected bound
      part: bound
      test: under
      given: {bound: theorem3_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: The error never exceeds the corrected bound
      part: pair
      test: under
      given: {bound: theorem3_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: The curves steepen about the transition, θ = 1/(2·JS), below 1/B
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
    pair: {decoder: mld, n: [300, 600], stop.relative_error: 0.3}
    bound: {n: 40..280:40}
    threshold: {regime.theta: 0.5..7.5:0.5, d: [1e3, 1e10, 1e30]}
    decay: {k: [1, 2, 3]}
