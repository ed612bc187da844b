"""The singular value decomposition, applied to images. docs/python.md describes this API."""

import lazy_loader

__version__ = "0.2.0"
# The names are those of __init__.pyi. Each loads on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
