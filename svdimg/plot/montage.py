"""An image at rising ranks: as a figure, or as an animation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from svdimg._shared.choices import AnimationFormat, Show, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.threads import map_threads
from svdimg._shared.units import bytes_text, number_text, psnr_text, share_text
from svdimg.codec.encoding import store_factors
from svdimg.errors import SvdimgError
from svdimg.image.layers import Layer, about_gray, error_of, reach_of
from svdimg.image.matrix import image_matrix
from svdimg.image.picture import Picture
from svdimg.image.resize import PREVIEW_SIDE, limited, preview
from svdimg.inputs import ImageLike, open_input
from svdimg.io.formats.animation import captioned, encode_animation
from svdimg.io.results import Animation
from svdimg.linalg.rule_keywords import (
    MAX_RANKS,
    USUAL_SHARE,
    RankOptions,
    check_ranks_or_rule,
    rank_notices,
    rank_rule,
)
from svdimg.linalg.rules import ENERGY, Rank, RankRule
from svdimg.linalg.svd import decompose
from svdimg.plot.painting import as_figure
from svdimg.plot.sheets.grid import draw_grid
from svdimg.plot.sheets.panel import Panel
from svdimg.plot.sheets.sheet import Sheet
from svdimg.truncation.cut import Truncation
from svdimg.truncation.series import WorthShowing, progression

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_SHOW: Show = "ranks"
# How many ranks are shown where none are given.
PANELS, FRAMES, LAYERS = 7, 16, 8
_TITLES = {
    "ranks": "{} at rising ranks",
    "error": "What each rank leaves out of {}",
    "layers": "Rank-1 layers of {}, with their singular vectors",
}
_FRAME_MILLISECONDS, _QUICKEST, _LAST_MILLISECONDS = 500, 80, 1800


@dataclass(frozen=True, eq=False)
class Step:
    panel: Panel
    record: dict[str, Any]  # its figures, from `rank` on


@dataclass(frozen=True, eq=False)
class Montage:
    title: str
    original: Panel
    steps: list[Step]
    notices: tuple[str, ...]

    def sheet(self) -> Sheet:
        is_of_layers = any(step.panel.vectors for step in self.steps)
        first = [] if is_of_layers else [self.original]
        return draw_grid([*first, *(step.panel for step in self.steps)], self.title)

    def animation(self, extension: str) -> bytes:
        def frame(step: Step) -> Any:
            return captioned(step.panel.pixels, step.panel.heading, ", ".join(step.panel.details))

        frames = map_threads(frame, self.steps, "drawing")
        pace = max(_FRAME_MILLISECONDS * min(FRAMES / len(frames), 1), _QUICKEST)
        times = [int(round(pace, -1))] * (len(frames) - 1) + [_LAST_MILLISECONDS]
        return encode_animation(frames, times, extension)


def _record(exact: Truncation) -> dict[str, Any]:
    return {
        "rank": exact.rank,
        "energy": exact.factors.spectrum.share(exact.rank, ENERGY),
        "psnr": exact.psnr,
        "stored_share": exact.factors.stored_share,
    }


def _quality(record: dict[str, Any]) -> str:
    decibels = psnr_text(record["psnr"]).replace("lossless", "exact")  # the file is not lossless
    return f"{share_text(record['energy'])} energy, {decibels}"


def _rank_steps(picture: Picture, series: Iterator[Truncation], with_bytes: bool) -> Iterator[Step]:
    for exact in series:
        record = _record(exact)
        size = f"{share_text(record['stored_share'])} of values"
        if with_bytes:
            record["file_bytes"] = len(store_factors(picture, exact).data)
            size = f"factors: {bytes_text(record['file_bytes'])}, {size}"
        pixels = preview(exact.picture, picture)
        yield Step(Panel(pixels, f"Rank {exact.rank}", [_quality(record), size]), record)


def _error_steps(picture: Picture, series: Iterator[Truncation]) -> Iterator[Step]:
    """The `series` rises, so its first error is the largest, and sets the scale."""
    reach = 0.0
    for exact in series:
        error, record = error_of(picture, exact.picture), _record(exact)
        record["scale"] = reach = reach or reach_of(error, 0.9)
        details = [_quality(record), f"gray is 0, white +{number_text(reach)}"]
        pixels = limited(about_gray(error, reach), PREVIEW_SIDE)
        yield Step(Panel(pixels, f"Error of rank {exact.rank}", details), record)


def _layer_steps(picture: Picture, ranks: Sequence[Rank], rule: RankRule | None) -> Iterator[Step]:
    highest = max(ranks, key=lambda rank: rank.count, default=rule or Rank(LAYERS))
    factors = decompose(image_matrix(picture.planes), highest)
    if not factors.rank:
        raise SvdimgError("all its values are zero, so it has no layers")
    numbers = [rank.cut(factors.spectrum) for rank in ranks] or range(1, factors.rank + 1)
    for number in list(dict.fromkeys(numbers))[:MAX_RANKS]:
        size = float(factors.singular_values[number - 1])
        left, right = factors.left[:, number - 1], factors.right[number - 1]
        layer = Layer.of(left, size, right, picture.planes.shape)
        values = layer.values(PREVIEW_SIDE)
        pixels = about_gray(values, reach := reach_of(values, 0.995))
        scale = f"gray is 0, white +{number_text(reach)}"
        if values.min() >= 0:  # as the first layer of a photo is, which is a picture in itself
            pixels = about_gray(values - reach / 2, reach / 2)
            scale = f"black is 0, white {number_text(reach)}"
        share = factors.spectrum.own_variances[number - 1]
        details = [f"singular value {number_text(size)}", scale]
        panel = Panel(pixels, f"Layer {number}", details, vectors=(layer.down, layer.across))
        yield Step(panel, {"rank": number, "singular_value": size, "variance": float(share)})


def montage(
    image: ImageLike,
    ranks: Sequence[int] = (),
    *,
    show: Show = DEFAULT_SHOW,
    gray: bool = False,
    moving: bool = False,
    **rule: Unpack[RankOptions],
) -> Montage:
    """For an animation, which is `moving`, there are more ranks and no file sizes."""
    check_choice("show", show, Show)
    check_ranks_or_rule(ranks, chosen := rank_rule(**rule))
    if len(ranks) > MAX_RANKS:
        raise SvdimgError(f"`ranks` may list at most {MAX_RANKS}, not {len(ranks)}")
    counts = [Rank(rank) for rank in (sorted(ranks) if show == "error" else ranks)]
    with open_input(image, gray) as found:
        picture, last = found.picture, chosen or WorthShowing(USUAL_SHARE)
        series = progression(picture, counts, last, FRAMES if moving else PANELS)
        if show == "layers":
            steps = list(_layer_steps(picture, counts, chosen))
        elif show == "error":
            steps = list(_error_steps(picture, series))
        else:
            steps = list(_rank_steps(picture, series, with_bytes=not moving))
        details = [f"{picture.width}x{picture.height}"]
        details += [bytes_text(found.byte_count)] if found.byte_count else []
        original = Panel(preview(picture), "Original", details)
    highest = Rank(max(ranks)) if len(ranks) else chosen
    notices = picture.notices + rank_notices(highest, max(step.record["rank"] for step in steps))
    return Montage(_TITLES[show].format(found.name), original, steps, notices)


@with_shared_parameters
def plot_montage(
    image: ImageLike,
    ranks: Sequence[int] = (),
    *,
    show: Show = DEFAULT_SHOW,
    gray: bool = False,
    **rule: Unpack[RankOptions],
) -> "Figure":
    """Draw an image beside its approximations at rising ranks, as ``svdimg montage`` does.

    Parameters
    ----------
    {image}
    {series}
    {gray}
    {rule}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_montage("photo.jpg", [1, 5, 20]).savefig("slide.pdf")
    >>> svdimg.plot_montage("photo.jpg", show="layers").savefig("layers.png")
    """
    return as_figure(montage(image, ranks, show=show, gray=gray, **rule).sheet())


@with_shared_parameters
def animate(
    image: ImageLike,
    ranks: Sequence[int] = (),
    *,
    show: Show = DEFAULT_SHOW,
    file_format: AnimationFormat = "gif",
    gray: bool = False,
    **rule: Unpack[RankOptions],
) -> Animation:
    """Animate an image through rising ranks, as ``svdimg montage -o a.gif`` does.

    Parameters
    ----------
    {image}
    {series}
    file_format : {"gif", "webp"}
    {gray}
    {rule}

    Returns
    -------
    Animation
        With ``data``, ``ranks`` and ``save(path)``. Jupyter plays it.

    Examples
    --------
    >>> svdimg.animate("camera.png", range(1, 6)).save("ranks.gif")
    """
    check_choice("file_format", file_format, AnimationFormat)
    result = montage(image, ranks, show=show, gray=gray, moving=True, **rule)
    shown = [step.record["rank"] for step in result.steps]
    return Animation(result.animation(file_format), file_format, result.notices, shown)
