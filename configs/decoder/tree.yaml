# A common Chow-Liu tree, then its best connected k-subtree.
smoothing: 0.0
