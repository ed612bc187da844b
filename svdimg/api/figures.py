"""Figures of one image. matplotlib is imported only when one is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from svdimg.api.compression import compress
from svdimg.api.decomposition import Stage, stages_of
from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import ImageLike, taking
from svdimg.api.listing import FIGURE_FORMATS as FIGURE_FORMATS
from svdimg.api.rules import (
    RankOptions,
    TargetOptions,
    labelled_cuts,
    marked_rules,
    rank_notices,
    rank_rule,
)
from svdimg.io.images.animation import ANIMATION_FORMATS as ANIMATION_FORMATS
from svdimg.io.images.formats import JPEG
from svdimg.io.images.holding import hold
from svdimg.io.images.resize import preview
from svdimg.io.images.rivals import RIVALS, rival_at
from svdimg.lowrank.rules import Rank, Spectrum
from svdimg.lowrank.svd import spectrum_of
from svdimg.pixels.crops import busiest_crop
from svdimg.pixels.matrix import image_matrix
from svdimg.pixels.metadata import Metadata
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture
from svdimg.progress import tracked
from svdimg.units import bytes_text, psnr_text, share_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Low enough for the formats' faults to be seen.
COMPARED_QUALITY = 40


@dataclass(frozen=True, eq=False)
class Drawing:
    figure: "Figure"
    notices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Montage(Drawing):
    stages: list[Stage]  # with their pictures as small as the figure shows them


@dataclass(frozen=True, eq=False)
class Comparison(Drawing):
    formats: dict[str, tuple[int, float]]  # the bytes and the PSNR of each


@dataclass(frozen=True, eq=False)
class SpectrumPlot(Drawing):
    spectrum: Spectrum
    cuts: dict[str, int]  # by the kind of rule
    labelled_cuts: dict[str, int]


def figure_file(figure: "Figure", extension: str) -> bytes:
    from svdimg.figures.canvas import file_bytes

    return file_bytes(figure, extension)


def _captions(stage: Stage) -> tuple[str, str]:
    quality = psnr_text(stage.psnr).replace("lossless", "exact")  # the file is not lossless
    return (
        f"{share_text(stage.energy)} energy, {quality}",
        f"{bytes_text(stage.file_bytes)}, {share_text(stage.stored_share)} of values",
    )


def montage(
    image: ImageLike, ranks: Sequence[int] = (), *, gray: bool = False, **rule: Unpack[RankOptions]
) -> Montage:
    from svdimg.figures.grid import Panel, draw_grid

    chosen = rank_rule(**rule)
    with taking(image, gray) as found:
        picture = found.picture
        stages = [
            replace(stage, picture=Picture(preview(stage.picture, picture)))
            for stage in stages_of(picture, ranks, chosen)
        ]
        details = [f"{picture.width}x{picture.height}"]
        details += [bytes_text(found.byte_count)] if found.byte_count else []
        panels = [Panel(preview(picture), "Original", details)]
    panels += [Panel(stage.pixels, f"Rank {stage.rank}", _captions(stage)) for stage in stages]
    highest, kept = Rank(max(ranks)) if len(ranks) else chosen, max(s.rank for s in stages)
    figure = draw_grid(panels, f"{found.name} at rising ranks")
    return Montage(figure, picture.notices + rank_notices(highest, kept), stages)


def comparison(
    image: ImageLike, *, gray: bool = False, **target: Unpack[TargetOptions]
) -> Comparison:
    from svdimg.figures.grid import Panel, draw_grid

    if not any(target.values()):
        target = {"quality": COMPARED_QUALITY}
    with taking(image, gray) as found:
        # All three get the look that JPEG can hold, and no metadata. svdimg gets the true values.
        held = hold(found.picture, JPEG)
        true = replace(held.true, metadata=Metadata(no_data=held.true.metadata.no_data))
        # Patches, even where an exact copy would be smaller, since the formats are to be compared.
        is_rule = not any(target.get(name) for name in ("quality", "psnr", "max_size"))
        ours = compress(true, layout="auto" if is_rule else "patch", **target)
        results = {"svdimg": (len(ours.data), ours.picture)}
        for name in tracked(RIVALS, "comparing", len(RIVALS)):
            size, colour = rival_at(held.picture.pixels, name, len(ours.data))
            results[name] = size, true.with_planes(np.atleast_3d(held.in_true_units(colour).pixels))
    rows, columns = window = busiest_crop(held.picture.pixels)
    box = np.array(
        [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start]
    )
    outline = tuple(box / ((true.width, true.height) * 2))

    def crop(picture: Picture) -> Panel:
        return Panel(preview(replace(picture, pixels=picture.pixels[window]), true))

    wholes = [Panel(preview(true), "Original", [f"{true.width}x{true.height}"], outline)]
    crops, formats = [crop(true)], {}
    for name, (size, picture) in results.items():
        formats[name] = size, (decibels := psnr(true, picture))
        label = f"{bytes_text(size)}, {psnr_text(decibels)}"
        wholes.append(Panel(preview(picture, true), name, [label]))
        crops.append(crop(picture))
    title = f"{found.name} at the same size in three formats"
    return Comparison(draw_grid(wholes + crops, title, len(wholes)), true.notices, formats)


def spectrum_plot(
    image: ImageLike, *, gray: bool = False, **rule: Unpack[RankOptions]
) -> SpectrumPlot:
    from svdimg.figures.spectrum import draw_spectrum

    chosen = rank_rule(**rule)
    with taking(image, gray) as found:
        spectrum = spectrum_of(image_matrix(found.picture.planes))
    cuts = {name: each.cut(spectrum) for name, each in marked_rules(chosen).items()}
    labelled = labelled_cuts(spectrum, chosen)
    figure = draw_spectrum(spectrum, labelled, f"Singular values of {found.name}")
    notices = found.picture.notices + rank_notices(chosen, spectrum.rank)
    return SpectrumPlot(figure, notices, spectrum, cuts, labelled)


@with_shared_parameters
def plot_montage(
    image: ImageLike, ranks: Sequence[int] = (), *, gray: bool = False, **rule: Unpack[RankOptions]
) -> "Figure":
    """Draw an image beside its approximations at rising ranks, as ``svdimg montage`` does.

    Parameters
    ----------
    {image}
    ranks : sequence of int, optional
        Without them the series ends at the rank of the rule, or near 90% of the energy.
    {gray}
    {rule}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_montage("photo.jpg", [1, 5, 20]).savefig("slide.pdf")
    """
    return montage(image, ranks, gray=gray, **rule).figure


@with_shared_parameters
def plot_comparison(
    image: ImageLike, *, gray: bool = False, **target: Unpack[TargetOptions]
) -> "Figure":
    """Draw svdimg, JPEG and WebP at the same bytes, as ``svdimg montage --compare`` does.

    Parameters
    ----------
    {image}
    {gray}
    **target
        One of the targets of `compress`. With none it is quality 40.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_comparison("photo.jpg", max_size=10_000).savefig("formats.png")
    """
    return comparison(image, gray=gray, **target).figure


@with_shared_parameters
def plot_spectrum(image: ImageLike, *, gray: bool = False, **rule: Unpack[RankOptions]) -> "Figure":
    """Draw an image's singular values and each rule's cut, as ``svdimg spectrum`` does.

    It marks 90% of the energy, 90% of the variance and the threshold. A rule moves its mark.

    Parameters
    ----------
    {image}
    {gray}
    {rule}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_spectrum("camera.png", energy=0.8).axes[0].get_yscale()
    'log'
    """
    return spectrum_plot(image, gray=gray, **rule).figure
