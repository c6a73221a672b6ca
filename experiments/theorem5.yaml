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
    view.bounds: [theorem5, lower, transition]
    view.title: Even the best decoder errs
  redundant:
    family: redundant
    d: 1e6
    n: 1..7
    decoder: mld
    view.y: linear
    view.bounds: [theorem5, stated]
    view.title: Redundant columns break the theorem
  counterexample:
    family.p: [0.01, 0.99]
    family.q: [0.99, 0.01]
    family.noise: [0.999999, 0.000001]
    d: 1000
    n: 1..8
    decoder: mld
    view.y: linear
    view.bounds: [theorem5, stated, printed]
    view.title: So does rare noise

claim:
  title: "Theorem 5: too few rows"
  statement: >-
    Let the columns be permuted at random, and H be the entropy of a row. If n < λ·k·ln(d/k)/(H(P) + H(Q)) for
    some λ in (0, 1), then every decoder errs with probability at least 1 − λ.
  verdict: fails as printed, holds as corrected
  reading: >-
    The proof charges each row the entropy of P or Q. But S is random, so a row's entropy is that of the mixture
    over its placements. With that repair Fano's inequality holds, and it bites in (a), where the printed form is
    vacuous. The paper means the theorem for redundant columns, as in (b): each is a coarse copy of the salient one,
    which stands out as soon as it shows a symbol that the copies lack. At n = 3 `mld` errs 0.086, where 0.49 is
    claimed. In (c) the laws are positive, as the paper asks, and the noise is nearly constant; the form in the
    proof, which keeps Fano's ln 2, fails there too.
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
    - says: The best decoder's error passes ½ within 10% of its transition
      part: converse
      test: turns
      given: {at: transition_n}
      tolerance: 0.1
    - says: "`mld` errs at least 1 − λ, as the theorem states"
      part: redundant
      test: over
      given: {bound: theorem5_stated}
      tolerance: 1.0e-9
      expect: fails
    - says: "`mld` errs at least 1 − λ, as the theorem states"
      part: counterexample
      test: over
      given: {bound: theorem5_stated}
      tolerance: 1.0e-9
      expect: fails
    - says: "`mld` errs at least as the proof's form says"
      part: counterexample
      test: over
      given: {bound: theorem5_printed}
      tolerance: 1.0e-9
      expect: fails
  quick:
    converse: {n: 10..150:20}
