parts:
  plain:
    family: {name: parity, delta: 0.5, alphabet: 2}
    regime: {name: grid}
    decoder: {name: mld}
    n: [20, 60]
    d: 8
    k: null
    ratio: 1.0
    method: plain
    seed: 0
    stop: {max_trials: auto, max_errors: 200, relative_error: 0.05}
    view: {x: null, y: null, hue: null, panel: null, where: null, bounds: null, width: null,
      kind: auto, title: null}
  counts:
    family: {name: product, delta: 0.5, alphabet: 3}
    regime: {name: grid}
    decoder: {name: esd, smoothing: 0.0}
    n: 40
    d: 8
    k: 1
    ratio: 1.0
    method: plain
    seed: 0
    stop: {max_trials: auto, max_errors: 200, relative_error: 0.05}
    view: {x: null, y: null, hue: null, panel: null, where: null, bounds: null, width: null,
      kind: auto, title: null}
  weighted:
    family:
      name: table
      p: null
      q: null
      noise: [0.5, 0.5]
    regime: {name: grid}
    decoder: {name: mld}
    n: 40
    d: null
    k: null
    ratio: 1.0
    method: importance
    seed: 0
    stop: {max_trials: auto, max_errors: 200, relative_error: 0.05}
    view: {x: null, y: null, hue: null, panel: null, where: null, bounds: null, width: null,
      kind: auto, title: null}
  exact:
    family:
      name: table
      p: null
      q: null
      noise: [0.5, 0.5]
    regime: {name: grid}
    decoder: {name: esd, smoothing: 0.0}
    n: 1000
    d: 1000000000000000000000000000000
    k: null
    ratio: 1.0
    method: exact
    seed: 0
    stop: {max_trials: auto, max_errors: 200, relative_error: 0.05}
    view: {x: null, y: null, hue: null, panel: null, where: null, bounds: null, width: null,
      kind: auto, title: null}
plot: true
bounds: true
shard: null
