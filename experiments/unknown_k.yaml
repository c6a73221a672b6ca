d: 100
family.delta: 0.5
decoder: [mld, stepwise]
n: [100, 150, 200, 225, 250, 275, 300, 325, 350, 400]
stop.max_trials: 3000
stop.max_errors: 500
view.bounds: none

parts:
  pair:
    family: parity
    k: 2
    view.title: A pair that tells nothing singly
  three:
    family: product
    k: 3
    view.title: Three independent columns

claim:
  title: "Unknown k: what not knowing it costs"
  statement: >-
    The paper tells its decoders k, and leaves open how to do without. This claim is ours: on these models `stepwise`,
    which is not told k, reaches a 10% error with at most 1.8 times the rows that `mld` needs when it is.
  verdict: holds
  reading: >-
    The cost is the horizontal gap between the curves. `stepwise` adds the column or pair that tells most given
    those chosen, for as long as it passes a test at level α = 0.05; it errs unless it returns exactly S. Its error
    levels off, since at any n it takes a false column with a chance of up to α. For a smaller error, lower `decoder.alpha`.
  checks:
    - says: For a 10% error, stepwise needs at most 1.8 times the rows of mld
      part: pair
      test: needs_at_most
      given: {decoder: stepwise, times: 1.8, of: mld, error: 0.1}
      tolerance: 0
    - says: And no fewer than mld
      part: pair
      test: needs_at_most
      given: {decoder: mld, times: 1, of: stepwise, error: 0.1}
      tolerance: 0
    - says: For a 10% error, stepwise needs at most 1.8 times the rows of mld
      part: three
      test: needs_at_most
      given: {decoder: stepwise, times: 1.8, of: mld, error: 0.1}
      tolerance: 0
    - says: With rows to spare, its error is at most α
      part: three
      where: [decoder=stepwise, n>=400]
      test: under
      given: {bound: 0.05}
      tolerance: 0
  quick:
    pair: {n: [150, 225, 300, 400], stop.max_trials: 300}
    three: {n: [200, 300, 400], stop.max_trials: 150}
