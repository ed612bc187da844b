"""Makes the web page with a rank slider."""

from __future__ import annotations

from dataclasses import dataclass

from svdimg._shared.choices import Show, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError
from svdimg.image.matrix import image_matrix
from svdimg.image.picture import Picture
from svdimg.image.resize import preview
from svdimg.inputs import ImageLike, open_input
from svdimg.io.results import FileResult
from svdimg.linalg.rule_keywords import rank_notices, rank_rule
from svdimg.linalg.rules import ALL_TERMS, Rank, Threshold
from svdimg.linalg.svd import decompose
from svdimg.plot.marked_spectrum import MarkedSpectrum
from svdimg.plot.montage import DEFAULT_SHOW
from svdimg.plot.slider.template import PageSettings, encode_page

MAX_SIDE = 800  # of the page's picture, in pixels
DEFAULT_OPENING_RANK = Rank(10)
_PAGE_PEAK = 255  # the page's picture has 8 bits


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
        scaled = Picture(preview(original, side=MAX_SIDE))
        factors = decompose(image_matrix(scaled.planes), ALL_TERMS)
        if not factors.rank:
            raise SvdimgError("it shows as plain black, so it has no ranks to slide through")
    if isinstance(rule, Threshold) and rule.noise:
        # Mapping to 8 bits scales the noise, and so does averaging pixels.
        rule = Threshold(rule.noise * _PAGE_PEAK / original.peak * scaled.width / original.width)

    opening_rank = max((rule or DEFAULT_OPENING_RANK).cut(factors.spectrum), 1)
    settings = PageSettings(source.name, _describe_scaling(original, scaled), opening_rank, show)
    cuts = MarkedSpectrum(source.name, factors.spectrum, rule).labelled_cuts
    data = encode_page(factors, scaled.planes.shape, cuts, settings)
    notices = original.notices + rank_notices(rule, factors.rank)
    return SliderPage(data, "html", notices, scaled.width, scaled.height, factors.rank)


def _describe_scaling(original: Picture, scaled: Picture) -> str:
    """Return the size of the page's picture, `scaled`, and how it differs from `original`."""
    text = f"{scaled.width}x{scaled.height}"
    if (scaled.width, scaled.height) != (original.width, original.height):
        text = f"Scaled to {text} from {original.width}x{original.height}"
    if original.dtype != scaled.dtype:
        text += f", with its {original.dtype} values mapped to 0-255"
    return text
