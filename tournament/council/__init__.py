"""Ask several models at once. `Council` gives opinions; `tournament.decide` gives evidence."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
