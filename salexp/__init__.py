"""Monte Carlo experiments on salient subset recovery."""

import lazy_loader

# Names load on first use, from where __init__.pyi says, so that the command line starts at once.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# The selector needs scikit-learn, which is an extra.
__all__ = [name for name in _names if name != "SalientSubsetSelector"]
