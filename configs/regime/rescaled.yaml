# n = theta k ln((d - k)/k), plotted against theta. Without theta, n is given or picked.
name: rescaled
theta: null
