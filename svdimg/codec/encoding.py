"""The name that plot/montage.py still imports."""

from types import SimpleNamespace
from typing import Any

from svdimg.codec.factors_encoder import encode_factors


def store_factors(picture: Any, exact: Any) -> Any:  # TEMPORARY
    """Return an object whose `data` is the file of the factors of `exact`."""
    return SimpleNamespace(
        data=encode_factors(picture, exact.factors, exact.picture, exact.psnr)[0]
    )
