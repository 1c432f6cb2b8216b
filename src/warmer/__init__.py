"""warmer cleans noisy measurements and finds things in image collections, with nothing to tune.

The public names are listed in ``__init__.pyi``. Each loads when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
