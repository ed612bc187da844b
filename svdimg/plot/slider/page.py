"""Makes the web page with a rank slider."""

from __future__ import annotations

from dataclasses import dataclass

from svdimg._shared.choices import Show, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError
from svdimg.image.matrix import image_matrix
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, open_input
from svdimg.io.results import FileResult
from svdimg.linalg.rule_keywords import rank_notices, rank_rule
from svdimg.linalg.rules import ALL_TERMS, Rank, Threshold
from svdimg.linalg.svd import decompose
from svdimg.plot.marked_spectrum import MarkedSpectrum
from svdimg.plot.montage import DEFAULT_SHOW
from svdimg.plot.slider.template import PageSettings, encode_page
from svdimg.plot.slider.values import PageValues, page_values

DEFAULT_OPENING_RANK = Rank(10)


@dataclass(frozen=True, eq=False, repr=False)
class SliderPage(FileResult):
    """The `data` of an HTML file, whose picture is `width` by `height` and has `rank` terms."""

    width: int = 0
    height: int = 0
    rank: int = 0


@with_shared_parameters
def slider_page(
    image: ImageLike,
    *,
    show: Show = DEFAULT_SHOW,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
) -> SliderPage:
    """Make one HTML file with a slider through every rank, as ``svdimg montage -o a.html`` does.

    The picture is scaled to at most 800 pixels a side. A rule sets the rank at which the page
    opens, and moves its mark in the spectrum.

    Parameters
    ----------
    {image}
    show : {"ranks", "error", "layers"}
        The view at which the page opens.
    {rule}
    {gray}

    Returns
    -------
    SliderPage
        With ``data`` and ``save(path)``. Jupyter shows it.

    Examples
    --------
    >>> svdimg.slider_page("photo.jpg").save("photo.html")
    """
    check_choice("show", show, Show)
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    with open_input(image, gray) as source:
        original = source.picture
        values = page_values(original)
        factors = decompose(image_matrix(values.planes), ALL_TERMS)
        if not factors.rank:
            raise SvdimgError("it shows as plain black, so it has no ranks to slide through")
    height, width = values.planes.shape[:2]
    if isinstance(rule, Threshold) and rule.noise:
        # Averaging pixels scales the noise, and so does any mapping to 8 bits.
        rule = Threshold(rule.noise * values.peak / original.peak * width / original.width)

    opening_rank = max((rule or DEFAULT_OPENING_RANK).cut(factors.spectrum), 1)
    settings = PageSettings(source.name, _describe_matrix(original, values), opening_rank, show)
    cuts = MarkedSpectrum(source.name, factors.spectrum, rule).labelled_cuts
    data = encode_page(factors, values, cuts, settings)
    notices = original.notices + rank_notices(rule, factors.rank)
    return SliderPage(data, "html", notices, width, height, factors.rank)


def _describe_matrix(original: Picture, values: PageValues) -> str:
    """Say how the page's `values` differ from the `original`, and how they form a matrix."""
    height, width, plane_count = values.planes.shape
    size = f"{width}x{height} pixels"
    if (width, height) != (original.width, original.height):
        size = f"Scaled to {width}x{height} from {original.width}x{original.height}"
    if not values.are_true:
        size += f", with its {original.dtype} colours mapped to 0-255"
    short, long = sorted((height, width))
    line = "column" if height > width else "row"
    entries = "red, green and blue" if plane_count > 1 else "values"
    return (
        f"{size}. The matrix is {short} by {long * plane_count}: "
        f"each of its rows holds the {entries} of one {line} of pixels."
    )
