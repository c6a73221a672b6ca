family: parity
d: 10
k: 2
decoder: [esd_sym, mld]

parts:
  terms:
    family: table
    family.p: [0.76, 0.17, 0.07]
    family.q: [0.07, 0.2, 0.73]
    family.noise: [0.4, 0.3, 0.3]
    k: 1
    n: 5
    stop.max_trials: 10000
    view.title: The two decoders measure different things
  agreement:
    family.delta: [0.8, 0.4, 0.2, 0.1]
    n: [25, 100, 400, 1600]
    stop.max_trials: 10000
    view.title: They agree as P nears Q, if n grows
  errors:
    family: product
    family.delta: 0.7
    n: 20..200:20
    stop.max_trials: 200000
    view.bounds: none
    view.title: Far apart, their error rates differ

claim:
  title: "The supplement's Figure 1: exhaustive search against maximum likelihood"
  statement: >-
    The symmetrised search (ESD) compares the empirical laws P̂ and Q̂ with each other, and maximum likelihood (MLD)
    compares each with their mixture W*; the two differ in general, and agree as P̂ nears Q̂.
  verdict: holds
  reading: >-
    (a) computes the supplement's sketch for three symbols and equal weights. As Q̂ nears P̂ the MLD term tends to a quarter
    of the ESD term (the supplement has a half), so both rank sets alike. (b) gives both decoders the same rows of
    `parity`, with d = 10 and k = 2. They agree as the gap δ closes only if n grows like 1/δ²: at a fixed n, P̂ and Q̂
    stay apart.
  panels:
    terms: {kind: simplex}
    agreement: {kind: agreement}
  checks:
    - says: The best W, found by search, gives the score of the mixture
      part: terms
      test: equal
      given: {value: mld_term, to: mld_score}
      tolerance: 1.0e-9
    - says: For distant laws, the ratio of the terms is below ¼
      part: terms
      where: gap=1
      test: less
      given: {value: term_ratio, than: 0.25}
      tolerance: 0.01
    - says: For close laws, it is ¼
      part: terms
      where: gap<0.01
      test: equal
      given: {value: term_ratio, to: 0.25}
      tolerance: 1.0e-3
    - says: The decoders disagree less and less as δ falls and n grows
      part: agreement
      where: path=growing
      test: falls
      given: {each: path}
      tolerance: 0.05
    - says: Both error rates fall as n grows
      part: errors
      test: falls
      tolerance: 0.05
  quick:
    agreement: {family.delta: [0.8, 0.1], n: [25, 1600], stop.max_trials: 1500}
    errors: {n: [20, 60, 100, 140], stop.max_trials: 20000}
