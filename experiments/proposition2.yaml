decoder: [esd, mld]
view.y: slope

parts:
  single:
    family: table
    family.p: [0.8, 0.2]
    family.q: [0.3, 0.7]
    d: 10
    n: 10..2000:log12
    method: exact
    view.title: One salient column
  pair:
    family: parity
    family.delta: 0.6
    d: 5
    k: 2
    n: 50..3200:log7
    method: importance
    stop.max_trials: 1000000
    stop.relative_error: 0.1
    view.title: Two salient columns

claim:
  title: "Proposition 2: the error exponent"
  statement: >-
    For fixed d and k the error falls like e^(−nC), where C is the least KL divergence from the truth to a pair of
    laws under which another set scores as well as S.
  verdict: holds
  reading: >-
    The measured slope approaches C, which a separate optimisation finds, for both decoders. The rates in (a) are
    exact and those in (b) come from importance sampling; both go far below what plain simulation can see.
  checks:
    - says: The slope ends within 2% of C
      part: single
      test: tends_to_exponent
      tolerance: 0.02
    - says: The slope ends within 5% of C
      part: pair
      test: tends_to_exponent
      tolerance: 0.05
  quick:
    single: {n: [10, 50, 250, 1000]}
    pair: {decoder: esd, n: [50, 1600], stop.relative_error: 0.2}
