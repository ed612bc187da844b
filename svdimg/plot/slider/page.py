"""The page with a rank slider."""

from dataclasses import dataclass
from typing import Unpack

from svdimg._shared.choices import Show, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError
from svdimg.image.matrix import image_matrix
from svdimg.image.picture import Picture
from svdimg.image.resize import preview
from svdimg.inputs import ImageLike, open_input
from svdimg.io.results import FileResult
from svdimg.linalg.rule_keywords import RankOptions, rank_notices, rank_rule
from svdimg.linalg.rules import ALL_TERMS, Rank, Threshold
from svdimg.linalg.svd import decompose
from svdimg.plot.montage import DEFAULT_SHOW
from svdimg.plot.slider.template import Opening, encode_page
from svdimg.plot.spectrum import Marked

PAGE_SIDE = 800
FIRST_RANK = Rank(10)


@dataclass(frozen=True, eq=False, repr=False)
class SliderPage(FileResult):
    """The `data` of an HTML file, whose picture is `width` by `height` and has `rank` terms."""

    width: int = 0
    height: int = 0
    rank: int = 0


def _about(picture: Picture, shown: Picture) -> str:
    text = f"{shown.width}x{shown.height}"
    if (shown.width, shown.height) != (picture.width, picture.height):
        text = f"Scaled to {text} from {picture.width}x{picture.height}"
    if picture.dtype != shown.dtype:
        text += f", with its {picture.dtype} values mapped to 0-255"
    return text


@with_shared_parameters
def slider_page(
    image: ImageLike, *, show: Show = DEFAULT_SHOW, gray: bool = False, **rule: Unpack[RankOptions]
) -> SliderPage:
    """Make one HTML file with a slider through every rank, as ``svdimg montage -o a.html`` does.

    The picture is scaled to at most 800 pixels a side. A rule sets the rank at which the page
    opens, and moves its mark in the spectrum.

    Parameters
    ----------
    {image}
    show : {"ranks", "error", "layers"}
        The view at which the page opens.
    {gray}
    {rule}

    Returns
    -------
    SliderPage
        With ``data`` and ``save(path)``. Jupyter shows it.

    Examples
    --------
    >>> svdimg.slider_page("photo.jpg").save("photo.html")
    """
    check_choice("show", show, Show)
    chosen = rank_rule(**rule)
    with open_input(image, gray) as found:
        shown = Picture(preview(found.picture, side=PAGE_SIDE))
        factors = decompose(image_matrix(shown.planes), ALL_TERMS)
        if not factors.rank:
            raise SvdimgError("it shows as plain black, so it has no ranks to slide through")
    if isinstance(chosen, Threshold) and chosen.noise:
        # Mapping to 8 bits scales the noise, and so does averaging pixels.
        chosen = Threshold(
            chosen.noise * 255 / found.picture.peak * shown.width / found.picture.width
        )
    marked, first = Marked(found.name, factors.spectrum, chosen), chosen or FIRST_RANK
    opening = Opening(
        found.name, _about(found.picture, shown), max(first.cut(factors.spectrum), 1), show
    )
    data = encode_page(factors, shown.planes.shape, marked.labelled_cuts, opening)
    notices = found.picture.notices + rank_notices(chosen, factors.rank)
    return SliderPage(data, "html", notices, shown.width, shown.height, factors.rank)
