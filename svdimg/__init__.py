"""The singular value decomposition, applied to images. docs/python.md describes this API."""

import lazy_loader

__version__ = "0.3.0"
# The names are those of __init__.pyi. Each loads on first use, so that commands start quickly.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
# This one needs an extra, without which `from svdimg import *` and `help(svdimg)` must still work.
__all__.remove("SvdCodec")


def __dir__() -> list[str]:
    """List the public names."""
    return __all__
