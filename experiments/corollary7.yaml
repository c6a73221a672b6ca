family: sparse
family.M: 1.0
regime: exponential
method: exact

parts:
  strong:
    regime.rate: 4
    n: 5..50:5
    decoder: [esd, mld]
    view.bounds: theorem5
    view.title: It fails for a strong salient column
  faint:
    family.p: [0.996, 0.004]
    family.q: [0.999, 0.001]
    regime.rate: [0.5, 1, 2, 3, 3.4, 4, 5, 6, 7, 8]
    n: 40
    decoder: bayes
    view.y: linear
    view.bounds: theorem5
    view.title: It holds for a faint one, at this n

claim:
  title: "Corollary 7: too many columns when the noise is sparse"
  statement: >-
    Under Corollary 6's premise and for fixed k, no decoder's error tends to 0 among d = e^(nR) columns when
    R > 2(M + ln A).
  verdict: fails as printed
  reading: >-
    In (a) R is above the stated threshold, yet `mld`'s error vanishes. `esd`'s does not, but only because noise
    columns keep earning infinite scores; a converse must bind every decoder. In (b) the claimed floor,
    1 − 2(M + ln A)/R, holds because 40 rows rarely show the salient column at all. The corrected Theorem 5 shows
    that this owes nothing to the stated threshold.
  panels:
    strong: {thresholds: [claimed_floor, corollary7_rate]}
    faint: {thresholds: [claimed_floor, corollary7_rate]}
  checks:
    - says: The stated threshold is below R = 4
      part: strong
      test: less
      given: {value: corollary7_rate, than: regime.rate}
      tolerance: 0
    - says: "`mld` errs at least as the corollary claims"
      part: strong
      where: decoder=mld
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
  quick:
    strong: {n: [5, 20, 50]}
    faint: {regime.rate: [1, 3.4, 5, 8]}
