family: sparse
family.M: 1.0
d: 1e100
method: exact
view.y: linear
view.bounds: theorem5

parts:
  strong:
    n: [1, 2, 4, 8, 14, 20, 27, 34, 41, 48, 55, 62, 68, 74, 80]
    decoder: mld
    view.title: It fails for a strong salient column
  faint:
    family.p: [0.996, 0.004]
    family.q: [0.999, 0.001]
    n: [1, 10, 20, 34, 50, 68, 80, 100, 125, 150, 175, 200, 225, 250]
    decoder: bayes
    view.title: It holds for a faint one

claim:
  title: "Corollary 6: too few rows when the noise is sparse"
  statement: >-
    If the other columns hold at most M·k nats given S, then every decoder errs with probability at least about
    1 − λ once n < λ·ln(d/k)/(2(M + ln A)).
  verdict: fails as printed
  reading: >-
    It inherits the slip in Theorem 5. With d = 1e100 and M = 1 it claims failure up to n = 68, yet in (a) a few rows
    suffice. It does hold in (b), where the salient column is almost as quiet as the noise. The corrected
    Theorem 5 rightly says nothing in (a), and bites in (b). The tolerance stands for the corollary's o(1) term.
  panels:
    strong: {thresholds: [claimed_floor, corollary6_n]}
    faint: {thresholds: [claimed_floor, corollary6_n]}
  checks:
    - says: "`mld` errs at least as the corollary claims"
      part: strong
      test: over
      given: {bound: claimed_floor}
      tolerance: 0.1
      expect: fails
    - says: The best decoder errs at least as the corollary claims
      part: faint
      test: over
      given: {bound: claimed_floor}
      tolerance: 0.1
    - says: It errs at least as the corrected Theorem 5 says
      part: faint
      test: over
      given: {bound: theorem5_bound}
      tolerance: 1.0e-9
