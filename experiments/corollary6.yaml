d: 1e100
method: exact
view.y: linear
view.bounds: theorem5

parts:
  redundant:
    family: redundant
    n: [1, 2, 3, 4, 6, 8, 10, 12, 16]
    decoder: mld
    view.title: It fails for redundant columns
  strong:
    family: sparse
    n: [1, 2, 4, 8, 14, 20, 27, 34, 41, 48, 55, 62, 68, 74, 80]
    decoder: mld
    view.title: And for a strong column in sparse noise
  faint:
    family: sparse
    family.p: [0.996, 0.004]
    family.q: [0.999, 0.001]
    n: [1, 10, 20, 34, 50, 68, 80, 100, 125, 150, 175, 200, 225, 250]
    decoder: bayes
    view.title: It holds for a faint one

claim:
  title: "Corollary 6: too few rows when the other columns add little"
  statement: >-
    If the other columns hold at most M·k nats given S, then every decoder errs with probability at least
    1 − λ once n < λ·ln(d/k)/(2(M + ln A)).
  verdict: fails as printed
  reading: >-
    It inherits the slip in Theorem 5. With d = 1e100 it claims failure up to n = 83 for the exact copies of (a), where
    M = 0, and up to n = 68 for the sparse noise of (b), where M = 1. Yet a few rows suffice. It does hold in (c),
    where the salient column is almost as quiet as the noise. The corrected Theorem 5 rightly says nothing in (a)
    and (b), and bites in (c).
  panels:
    redundant: {thresholds: [claimed_floor]}
    strong: {thresholds: [claimed_floor, corollary6_n]}
    faint: {thresholds: [claimed_floor, corollary6_n]}
  checks:
    - says: "`mld` errs at least as the corollary claims"
      part: redundant
      test: over
      given: {bound: claimed_floor}
      tolerance: 1.0e-9
      expect: fails
    - says: "`mld` errs at least as the corollary claims"
      part: strong
      test: over
      given: {bound: claimed_floor}
      tolerance: 1.0e-9
      expect: fails
    - says: The best decoder errs at least as the corollary claims
      part: faint
      test: over
      given: {bound: claimed_floor}
      tolerance: 1.0e-9
    - says: It errs at least as the corrected Theorem 5 says
      part: faint
      test: over
      given: {bound: theorem5_bound}
      tolerance: 1.0e-9
  quick:
    redundant: {n: [1, 3, 6, 10]}
