parts:
  plane:
    family: table
    family.p: [0.8, 0.2]
    family.q: [0.3, 0.7]
    n: 8..320:8
    d: 10..1e30:log30
    decoder: mld
    method: exact
    view.kind: phase
    view.x: n
    view.bounds: [upper, theorem3, lower, theorem5, transition, g2]
    view.title: One salient column
  pair:
    family: parity
    k: 2
    n: 20..360:20
    d: 10..1000:log7
    decoder: mld
    stop.max_trials: 3000
    stop.max_errors: 200
    view.kind: phase
    view.x: n
    view.bounds: [lower, theorem5, transition, g2]
    view.title: Two that tell nothing singly

claim:
  title: "The phase diagram: both theorems at once"
  statement: >-
    The number of rows needed grows like ln d: recovery is achievable on one side of a line in the plane of n
    and ln d, and impossible beyond another.
  verdict: holds as corrected
  reading: >-
    Each cell is `mld`'s error, exact in (a) and simulated in (b). Hatching marks where a bound puts the error below or above ½. The error
    falls from 1 to 0 in the gap between the regions, where no bound decides, and it does so at the transition,
    well short of the paper's g2. In (b) no upper bound is below ½ at these n. The theorems are drawn as corrected
    in their own sections, beside the best bounds that salexp knows.
  checks:
    - says: The error never exceeds Theorem 3's bound
      part: plane
      test: under
      given: {bound: theorem3_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: Nor the best upper bound
      part: plane
      test: under
      given: {bound: upper_bound}
      tolerance: 1.0e-9
    - says: The error is never below Theorem 5's bound
      part: plane
      test: over
      given: {bound: theorem5_bound}
      tolerance: 1.0e-9
      corrected: true
    - says: Nor the best lower bound
      part: plane
      test: over
      given: {bound: lower_bound}
      tolerance: 1.0e-9
    - says: From d = 1e10 on, it passes ½ within 10% of the transition
      part: plane
      where: d>=1e10
      test: turns
      given: {at: transition_n}
      tolerance: 0.1
    - says: The error is never below the best lower bound
      part: pair
      test: over
      given: {bound: lower_bound}
      tolerance: 1.0e-9
    - says: From d = 100 on, it passes ½ within 20% of the transition
      part: pair
      where: d>=100
      test: turns
      given: {at: transition_n}
      tolerance: 0.2
  quick:
    pair: {n: 20..220:40, d: [10, 30, 100], stop.max_trials: 500}
    plane: {n: 20..200:20, d: 10..1e19:log7}
