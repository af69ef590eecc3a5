"""RLlib baselines for gridnav, and the pieces for your own RLlib scripts.

Each name is imported on first use, since RLlib takes seconds to load.
"""

import lazy_loader

import gridnav  # noqa: F401  (registers the env ids)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
