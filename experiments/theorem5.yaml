family: table
method: exact

parts:
  converse:
    family.p: [0.8, 0.2]
    family.q: [0.3, 0.7]
    d: 1e12
    n: 5..150:5
    decoder: bayes
    view.y: linear
    view.bounds: [theorem5, lower, printed]
    view.title: Even the best decoder errs
  counterexample:
    family.p: [0.01, 0.99]
    family.q: [0.99, 0.01]
    family.noise: [0.999999, 0.000001]
    d: 1000
    n: 1..8
    decoder: mld
    view.bounds: [theorem5, printed]
    view.title: The printed form is broken by rare noise

claim:
  title: "Theorem 5: too few rows"
  statement: >-
    Every decoder errs with probability at least 1 − (n·(H(P) + H(Q)) + ln 2)/ln C(d,k), where H is the entropy
    of a row and C(d,k) the number of candidate sets.
  verdict: holds as corrected
  reading: >-
    The proof charges each row the entropy of P or Q. But S is random, so a row's entropy is that of the mixture
    over its placements. With that repair Fano's inequality holds, and it bites in (a), where the printed form is
    vacuous. In (b) the noise is nearly constant, the salient column stands out at once, and `mld` errs far less than
    the printed form allows.
  checks:
    - says: The best decoder errs at least as the corrected bound says
      part: converse
      test: over
      given: {bound: theorem5_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: And as the sharper Rényi bound says
      part: converse
      test: over
      given: {bound: lower_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: "`mld` errs at least as the printed bound says"
      part: counterexample
      test: over
      given: {bound: theorem5_printed}
      tolerance: 1.0e-9
      expect: fails
  quick:
    converse: {n: 10..150:20}
