family: table
family.p: [0.8, 0.2]
family.q: [0.3, 0.7]
regime: exponential
method: exact

parts:
  growth:
    regime.rate: [0.1, 0.2, 0.3]
    n: [50, 100, 200, 400, 600, 800, 1000, 1200, 1400, 1600]
    decoder: [esd, mld]
    view.hue: regime.rate
    view.bounds: theorem3
    view.title: d = exp(nR), at three rates R
  rates:
    regime.rate: 0.04..0.4:0.01
    n: [100, 400, 1600]
    decoder: mld
    view.x: regime.rate
    view.y: linear
    view.bounds: none
    view.title: The true threshold lies above B/k

claim:
  title: "Corollary 4: exponentially many columns"
  statement: >-
    Under A1 to A3, for fixed k and R < B/k, exhaustive search errs with probability O(e^(−n(B − kR))) if
    eventually n > (ln d)/R. So d can be as large as e^(nR).
  verdict: holds
  reading: >-
    The condition is sufficient, not necessary. At R = 0.1 it is met, and the error vanishes under its bound. At
    R = 0.2 the bound is vacuous, yet the error still vanishes. At R = 0.3, past the transition at 2·JS, it tends to 1.
  panels:
    growth: {thresholds: [corollary4_rate]}
    rates: {thresholds: [transition_rate, corollary4_rate]}
  checks:
    - says: R = 0.1 is below B/k
      part: growth
      where: regime.rate=0.1
      test: less
      given: {value: regime.rate, than: corollary4_rate}
      tolerance: 0
    - says: There the error falls to nothing
      part: growth
      where: regime.rate=0.1
      test: falls
      tolerance: 1.0e-6
    - says: The error never exceeds Theorem 3's bound
      part: growth
      test: under
      given: {bound: theorem3_bound}
      tolerance: 1.0e-9
    - says: At R = 0.2, above B/k, `mld`'s error still falls
      part: growth
      where: [regime.rate=0.2, decoder=mld]
      test: falls
      tolerance: 0.05
  quick:
    growth: {n: [50, 100, 200, 400, 600]}
    rates: {regime.rate: 0.04..0.4:0.04, n: [50, 200]}
