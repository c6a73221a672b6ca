regime: exponential
regime.rate: 4
method: exact
decoder: [esd, mld]
view.bounds: none

parts:
  redundant:
    family: redundant
    n: 2..22:2
    view.title: The error vanishes among redundant columns
  sparse:
    family: sparse
    n: 10..160:10
    view.title: And mld's does in sparse noise

claim:
  title: "Corollary 7: too many columns when they add little"
  statement: >-
    Under Corollary 6's premise, fix k and R > 2(M + ln A). If eventually n < (ln d)/R, then there is some δ > 0
    that no decoder's error falls below.
  verdict: fails as printed
  reading: >-
    Here d = e^(4n), so the corollary applies with any R between its threshold and 4. A figure can rule out only
    one δ at a time, but in (a) none can serve: the decoder that names the column with a symbol that the copies lack
    errs at most 0.16ⁿ, at any d. In (b) `esd`'s error does stay up, but only because noise columns keep earning
    infinite scores; a converse must bind every decoder.
  panels:
    redundant: {thresholds: [corollary7_rate]}
    sparse: {thresholds: [corollary7_rate]}
  checks:
    - says: The stated threshold is below 4
      part: redundant
      test: less
      given: {value: corollary7_rate, than: regime.rate}
      tolerance: 0
    - says: "`mld`'s error stays above δ = 1e-5"
      part: redundant
      where: decoder=mld
      test: over
      given: {bound: 1.0e-5}
      tolerance: 0
      expect: fails
    - says: The stated threshold is below 4
      part: sparse
      test: less
      given: {value: corollary7_rate, than: regime.rate}
      tolerance: 0
    - says: "`mld`'s error stays above δ = 1e-15"
      part: sparse
      where: decoder=mld
      test: over
      given: {bound: 1.0e-15}
      tolerance: 0
      expect: fails
  quick:
    redundant: {n: [2, 8, 16], decoder: mld}
    sparse: {n: [10, 40, 160]}
