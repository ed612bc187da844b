"""Fills slider.html with an image's factors, and with its style and script."""

import base64
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from importlib.resources import files

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import printable
from svdimg.linalg.svd import Factors

# Eight bits put an error of about 1% on a term. So terms have sixteen until the rest of the picture
# is this faint, in levels, or until the factors would pass this many bytes.
_FAINT, _MAX_BYTES = 6, 3_500_000


@dataclass(frozen=True)
class Opening:
    """What the page says, and how it opens."""

    name: str
    about: str
    rank: int
    view: str


def _fine_terms(factors: Factors) -> int:
    rows, columns = factors.spectrum.shape
    rests = np.sqrt(np.cumsum(factors.singular_values[::-1] ** 2) / (rows * columns))
    return min(int(np.sum(rests > _FAINT)), _MAX_BYTES // (rows + columns) - factors.rank)


def _packed(vectors: Array, fine: int) -> dict[str, object]:
    """The rows as whole numbers, each with its own step: `fine` of 16 bits, and the rest of 8."""
    largest = np.where(np.arange(len(vectors)) < fine, 2**15 - 1, 2**7 - 1)
    steps = np.abs(vectors).max(axis=1) / largest
    whole = np.rint(vectors / steps[:, np.newaxis])
    data = whole[:fine].astype("<i2").tobytes() + whole[fine:].astype("i1").tobytes()
    return {"steps": steps.tolist(), "bytes": base64.b64encode(data).decode()}


def encode_page(
    factors: Factors, shape: tuple[int, ...], cuts: Mapping[str, int], opening: Opening
) -> bytes:
    """`shape` is the picture's (H, W, planes)."""
    fine = _fine_terms(factors)
    data = asdict(replace(opening, name=printable(opening.name))) | {
        "shape": shape,
        "cuts": cuts,
        "values": factors.singular_values.tolist(),
        "fine": fine,
        "left": _packed(factors.left.T, fine),
        "right": _packed(factors.right, fine),
    }

    def part(name: str) -> str:
        if name == "data":  # with no "<", no name can end the script that holds it
            return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    return re.sub(r"\{\{([\w.-]+)\}\}", lambda match: part(match[1]), part("slider.html")).encode()
