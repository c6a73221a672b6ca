# A common Chow-Liu tree, then its best connected k-subtree.
name: tree
smoothing: 0.0
