"""Learn which words are kinds of which from raw text, with Word2Hyp (Henderson 2017). See docs/api.md."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi are imported on first use, since `w2h --help` must not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
