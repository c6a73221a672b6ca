# Two salient columns, a noisy copy of each, and two columns of noise.
parts:
  subsets:
    family: proxy
    family.copies: 2
    family.flip: 0.2
    d: 6
    k: 2
    stop.max_trials: 20000
    view.title: Every subset of 6 columns, 2 salient

claim:
  title: "Lemma 1: what makes a set salient"
  statement: >-
    For positive laws, three things are the same: a set of columns carries all the KL divergence between P and Q;
    it carries all their Chernoff information; and given it, the other columns have one law in both classes.
    The supplement calls this Proposition 1.
  verdict: holds
  reading: >-
    Two of the six columns are salient, two are noisy copies of them, and two are noise. The copies carry some
    information, but only the sets that contain S, which are those that leave one law for the rest, reach the full value.
  panels:
    subsets: {kind: subsets}
  checks:
    - says: Sets that contain S have all the KL divergence
      part: subsets
      where: contains_salient=true
      test: equal
      given: {value: kl, to: kl_of_all}
      tolerance: 1.0e-9
    - says: They have all the Chernoff information
      part: subsets
      where: contains_salient=true
      test: equal
      given: {value: chernoff, to: chernoff_of_all}
      tolerance: 1.0e-9
    - says: Every other set has less KL divergence
      part: subsets
      where: contains_salient=false
      test: less
      given: {value: kl, than: kl_of_all}
      tolerance: 1.0e-6
    - says: Every other set has less Chernoff information
      part: subsets
      where: contains_salient=false
      test: less
      given: {value: chernoff, than: chernoff_of_all}
      tolerance: 1.0e-6
