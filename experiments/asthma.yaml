family: product
k: 30
d: 1e6
decoder: marginal
method: conditional
stop.relative_error: 0.02

parts:
  effect:
    n: 500
    family.delta: 0.1..0.6:0.01
    view.x: family.delta
    view.y: linear
    view.bounds: [lower, theorem5]
    view.title: The effect that 500 rows a class can find
  rows:
    n: 200..20000:log45
    family.delta: [0.1, 0.2, 0.3, 0.5]
    view.where: p_error>1e-4
    view.x: n
    view.y: linear
    view.hue: family.delta
    view.bounds: none
    view.title: The rows that an effect needs

claim:
  title: "The paper's example: 30 columns among a million"
  statement: >-
    Salient columns can be recovered when there are far more columns than rows, as in a study of asthma with 500
    cases, 500 controls and a million columns, of which 30 matter.
  verdict: holds
  reading: >-
    Only if every effect is very large. Here the 30 columns are independent, each shows a symbol with chance ½ in
    controls and (1 + δ)/2 in cases, and `marginal` must find them all. With 500 rows a class, a 5% error needs
    δ = 0.49, an odds ratio of 2.9 in every column; up to δ = 0.2 no decoder at all is right half of the time. The
    rows needed grow like 1/δ², to about 13000 a class for δ = 0.1, an odds ratio of 1.22.
  checks:
    - says: With 500 rows, the error falls as the effects grow
      part: effect
      test: falls
      given: {along: family.delta}
      tolerance: 1.0e-4
    - says: From δ = 0.49 on, it is under 5%
      part: effect
      where: family.delta>=0.49
      test: under
      given: {bound: 0.05}
      tolerance: 1.0e-9
    - says: Up to δ = 0.47, it is over 5%
      part: effect
      where: family.delta<=0.47
      test: over
      given: {bound: 0.05}
      tolerance: 1.0e-9
    - says: It is never below the best lower bound
      part: effect
      test: over
      given: {bound: lower_bound}
      tolerance: 1.0e-9
    - says: For each effect, it falls as the rows grow
      part: rows
      test: falls
      given: {each: family.delta}
      tolerance: 0.05
  quick:
    effect: {family.delta: [0.1, 0.3, 0.47, 0.49, 0.6], stop.relative_error: 0.05}
    rows: {n: [300, 900, 3000], family.delta: [0.3, 0.5], stop.relative_error: 0.1}
