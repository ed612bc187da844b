"""An image at rising ranks: its approximations, their errors, or its rank-1 layers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from svdimg._shared.choices import Show, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import bytes_text, number_text, psnr_text, share_text
from svdimg.errors import SvdimgError
from svdimg.image.layers import Layer, error_of, magnitude_quantile, signed_to_gray
from svdimg.image.matrix import image_matrix
from svdimg.image.picture import Picture
from svdimg.image.resize import PREVIEW_SIDE, limited, preview
from svdimg.inputs import ImageLike, open_input
from svdimg.linalg.factors import Factors
from svdimg.linalg.rule_keywords import MAX_RANKS, check_ranks_or_rule, rank_notices, rank_rule
from svdimg.linalg.rules import DEFAULT_RANK_COUNT, Rank, RankRule
from svdimg.linalg.svd import decompose
from svdimg.plot.grid import Panel, draw_grid
from svdimg.plot.style import shorten
from svdimg.truncation.approximate import Approximation
from svdimg.truncation.progression import rising_approximations

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_SHOW: Show = "ranks"
# How many ranks are shown where none are given.
DEFAULT_FRAME_COUNT = 16
DEFAULT_LAYER_COUNT = 8
# The share of the values that lie between black and white. The rest would dull the picture.
_ERROR_QUANTILE = 0.9
_LAYER_QUANTILE = 0.995
_TITLES = {
    "ranks": "{} at rising ranks",
    "error": "What each rank leaves out of {}",
    "layers": "Layers of {}, each with its column and its row",
}

# The numbers of one panel by name, from "rank" on, as ``--json`` prints them.
Record: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Montage:
    """The small pictures and the numbers of a montage, ready to be drawn or animated.

    Attributes
    ----------
    name : str
        The image's.
    show : {"ranks", "error", "layers"}
        What the panels show.
    original : Panel
        The image itself.
    panels : list of Panel
        One for each rank.
    records : list of dict
        The numbers of each of `panels`.
    notices : tuple of str
    """

    name: str
    show: Show
    original: Panel
    panels: list[Panel]
    records: list[Record]
    notices: tuple[str, ...]

    @property
    def ranks(self) -> list[int]:
        """Return the rank of each panel, or the number of each layer."""
        return [record["rank"] for record in self.records]

    def draw(self, title: str | None = None) -> Figure:
        """Draw the panels in a grid, after the original unless they are layers."""
        if title is None:
            title = _TITLES[self.show].format(shorten(self.name))
        if self.show == "layers":
            return draw_grid(self.panels, title)
        return draw_grid([self.original, *self.panels], title)


@with_shared_parameters
def plot_montage(
    image: ImageLike,
    ranks: Sequence[int] = (),
    *,
    show: Show = DEFAULT_SHOW,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
    title: str | None = None,
) -> Figure:
    """Draw an image beside its approximations at rising ranks, as ``svdimg montage`` does.

    Parameters
    ----------
    {image}
    {series}
    {rule}
    {gray}
    {title}

    Returns
    -------
    matplotlib.figure.Figure
        With one Axes for each picture.

    Examples
    --------
    >>> svdimg.plot_montage("photo.jpg", [1, 5, 20]).savefig("slide.pdf")
    >>> svdimg.plot_montage("photo.jpg", show="layers", title="").savefig("layers.png")
    """
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    return compute_montage(image, ranks, rule, show=show, gray=gray).draw(title)


def compute_montage(
    image: ImageLike,
    ranks: Sequence[int],
    rule: RankRule | None,
    *,
    show: Show = DEFAULT_SHOW,
    gray: bool = False,
    for_animation: bool = False,
) -> Montage:
    """Decompose `image`, and make a panel for each of `ranks`, or for ranks up to that of `rule`.

    With `for_animation` there are more ranks by default, and the captions have no file sizes.
    """
    check_choice("show", show, Show)
    check_ranks_or_rule(ranks, rule)
    if len(ranks) > MAX_RANKS:
        raise SvdimgError(f"`ranks` may list at most {MAX_RANKS}, not {len(ranks)}")
    fixed_ranks = [Rank(rank) for rank in ranks]
    # The highest of the listed ranks or, if there are none, the rule, which may be None.
    highest = max(fixed_ranks, key=lambda rank: rank.count, default=rule)
    count = DEFAULT_FRAME_COUNT if for_animation else DEFAULT_RANK_COUNT

    with open_input(image, gray) as source:
        picture = source.picture
        # The approximations come one at a time, so those of full size are never all in memory.
        if show == "layers":
            series = _layer_panels(picture, fixed_ranks, highest or Rank(DEFAULT_LAYER_COUNT))
        elif show == "error":
            series = _error_panels(rising_approximations(picture, sorted(ranks), rule, count))
        else:
            approximations = rising_approximations(picture, ranks, rule, count)
            series = _rank_panels(approximations, with_file_size=not for_animation)
        panels = []
        records = []
        for panel, record in series:
            panels.append(panel)
            records.append(record)
        details = [f"{picture.width}x{picture.height}"]
        if source.byte_count:
            details.append(bytes_text(source.byte_count))
        original = Panel(preview(picture), "Original", details)

    notices = picture.notices + rank_notices(highest, max(record["rank"] for record in records))
    return Montage(source.name, show, original, panels, records, notices)


def _record(approximation: Approximation) -> Record:
    """Return the numbers that describe an approximation."""
    return {
        "rank": approximation.rank,
        "energy": approximation.energy,
        "psnr": approximation.psnr,
        "stored_share": approximation.stored_share,
    }


def _quality_text(approximation: Approximation) -> str:
    """Return the line of a caption that gives an approximation's energy and PSNR."""
    # The approximation may be exact, but the file whose size is shown is not lossless.
    psnr = "exact" if math.isinf(approximation.psnr) else psnr_text(approximation.psnr)
    return f"{share_text(approximation.energy)} energy, {psnr}"


def _rank_panels(
    approximations: Iterable[Approximation], with_file_size: bool
) -> Iterator[tuple[Panel, Record]]:
    """Yield a panel and the numbers of each approximation, if asked with the size of its file."""
    for approximation in approximations:
        record = _record(approximation)
        details = [
            _quality_text(approximation),
            f"{share_text(approximation.stored_share)} as many numbers",
        ]
        if with_file_size:
            record["file_bytes"] = approximation.file_bytes
            details.append(f"factors: {bytes_text(approximation.file_bytes)}")
        pixels = preview(approximation.picture, approximation.original)
        yield Panel(pixels, f"Rank {approximation.rank}", details), record


def _error_panels(approximations: Iterable[Approximation]) -> Iterator[tuple[Panel, Record]]:
    """Yield a panel of what each approximation leaves out, and its numbers.

    The ranks must rise, so that the first error is the largest. It sets the scale of all.
    """
    scale = 0.0
    for approximation in approximations:
        error = error_of(approximation.original, approximation.picture)
        # `scale` is the size of error that shows as black or white. Zero is gray.
        scale = scale or magnitude_quantile(error, _ERROR_QUANTILE)
        pixels = limited(signed_to_gray(error, scale), PREVIEW_SIDE)
        details = [_quality_text(approximation), f"gray is 0, white +{number_text(scale)}"]
        panel = Panel(pixels, f"Error of rank {approximation.rank}", details)
        yield panel, _record(approximation) | {"scale": scale}


def _layer_panels(
    picture: Picture, ranks: Sequence[Rank], last: RankRule
) -> Iterator[tuple[Panel, Record]]:
    """Yield a panel and the numbers of the layer at each of `ranks`, or of all up to `last`.

    A layer is one rank-1 term of the SVD. `last` is the rule that says how many terms to compute.
    """
    factors = decompose(image_matrix(picture.planes), last)
    if not factors.rank:
        raise SvdimgError("all its values are zero, so it has no layers")
    numbers = [rank.cut(factors.spectrum) for rank in ranks] or range(1, factors.rank + 1)
    for number in list(dict.fromkeys(numbers))[:MAX_RANKS]:
        yield _layer_panel(factors, number, picture.planes.shape)


def _layer_panel(factors: Factors, number: int, shape: tuple[int, ...]) -> tuple[Panel, Record]:
    """Return the panel and the numbers of term `number`, from 1, of an image (H, W, planes)."""
    index = number - 1
    singular_value = float(factors.singular_values[index])
    layer = Layer.of(factors.left[:, index], singular_value, factors.right[index], shape)
    values = layer.values(PREVIEW_SIDE)
    # This magnitude shows as white. The few greater ones are clipped, or they would dull the rest.
    scale = magnitude_quantile(values, _LAYER_QUANTILE)
    if values.min() >= 0:  # like a photo's first layer, it can be shown with zero as black
        pixels = signed_to_gray(values - scale / 2, scale / 2)
        scale_text = f"black is 0, white {number_text(scale)}"
    else:
        pixels = signed_to_gray(values, scale)
        scale_text = f"gray is 0, white +{number_text(scale)}"
    details = [f"singular value {number_text(singular_value)}", scale_text]
    panel = Panel(pixels, f"Layer {number}", details, vectors=(layer.down, layer.across))
    variance = float(factors.spectrum.own_variances[index])
    return panel, {"rank": number, "singular_value": singular_value, "variance": variance}
