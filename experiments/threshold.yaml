family: parity
decoder: mld
regime: rescaled
regime.theta: [4, 10, 12, 13, 14, 14.5, 15, 15.5, 16, 17, 18, 20, 22, 24]
method: conditional
stop.max_errors: 400
view.y: linear
view.hue: d
view.bounds: none

parts:
  pairs:
    k: 2
    d: [1e10, 1e100]
    stop.max_trials: 2048
    view.title: Two columns that tell nothing singly
  simulated_pairs:
    k: 2
    d: [100, 1000]
    regime.theta: 4..30:2
    method: [conditional, plain]
    stop.max_trials: 2048
  triples:
    k: 3
    d: [1e10, 1e100]
    stop.max_trials: 512
    stop.relative_error: 0.025
    view.title: Three that tell nothing in pairs
  nearer_triples:
    k: 3
    d: 1000
    regime.theta: 4..30:2
    stop.max_trials: 1024
  simulated_triples:
    k: 3
    d: 100
    regime.theta: 4..30:2
    method: [conditional, plain]
    stop.max_trials: 1024

claim:
  title: "The gap between the bounds: a sharp threshold"
  statement: >-
    The number of rows needed lies between Theorem 5's and Theorem 3's, both of order k·ln(d/k). The paper leaves
    open where.
  verdict: holds as corrected
  reading: >-
    With θ = n/(k·ln((d−k)/k)), `mld`'s error on `parity` steepens into a step as d grows, at θ = 1/(2·JS): about
    half of the rows that Theorem 3 asks for. The curves are `method=conditional`, and the points are simulated.
    Theorem 5 is drawn as corrected in its own section.
  panels:
    pairs: {thresholds: &lines [transition_theta, theorem3_theta, theorem5_theta]}
    simulated_pairs: {joins: pairs, thresholds: *lines}
    triples: {thresholds: *lines}
    nearer_triples: {joins: triples, thresholds: *lines}
    simulated_triples: {joins: triples, thresholds: *lines}
  checks:
    - says: The curves steepen about the transition, below 1/B
      part: pairs
      test: steepens
      given: {about: transition_theta, below: theorem3_theta}
      tolerance: 0.03
    - says: The error is never below Theorem 5's bound
      part: pairs
      test: over
      given: {bound: theorem5_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: The curves lie within 20% of the simulated points
      part: simulated_pairs
      test: agrees
      tolerance: 0.2
    - says: The curves steepen about the transition, below 1/B
      part: triples
      test: steepens
      given: {about: transition_theta, below: theorem3_theta}
      tolerance: 0.03
    - says: The error is never below Theorem 5's bound
      part: triples
      test: over
      given: {bound: theorem5_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: The curves lie within 20% of the simulated points
      part: simulated_triples
      test: agrees
      tolerance: 0.2
  quick:
    pairs: {regime.theta: [4, 13, 14.5, 15.5, 17, 22], stop.max_trials: 256}
    simulated_pairs: {d: 100, regime.theta: [10, 20], stop.max_trials: 512}
    triples: {d: [1e20, 1e100], regime.theta: [4, 14, 15.5, 19], stop.max_trials: 128}
    nearer_triples: {regime.theta: [10], stop.max_trials: 128}
    simulated_triples: {d: 30, regime.theta: [16], stop.max_trials: 128}
