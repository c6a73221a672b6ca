"""The kernels behind the decoders. Each name loads on first use, and numba with it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
