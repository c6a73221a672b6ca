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
    view.title: Where recovery is possible

claim:
  title: "The phase diagram: both theorems at once"
  statement: >-
    The number of rows needed grows like ln d: recovery is achievable on one side of a line in the plane of n
    and ln d, and impossible beyond another.
  verdict: holds as corrected
  reading: >-
    Each cell is `mld`'s exact error. Hatching marks where a bound puts the error below or above ½. The error
    falls from 1 to 0 in the gap between the regions, where no bound decides. The theorems are drawn as corrected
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
  quick:
    plane: {n: 20..200:20, d: 10..1e19:log7}
