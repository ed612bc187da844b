"""Figures of a face model: its eigenfaces, its scores, its faces, reconstructions and morphs."""

from __future__ import annotations

import math
import os
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from svdimg._shared.arrays import evenly
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import psnr_text, share_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.reader import list_some
from svdimg.faces.model import FaceModel, Morph, Reconstruction
from svdimg.image.layers import magnitude_quantile, signed_to_gray
from svdimg.image.picture import Picture
from svdimg.image.resize import preview
from svdimg.plot.animation import morph_previews
from svdimg.plot.grid import Panel, draw_grid, set_caption
from svdimg.plot.layout import AxesT, Rect, add_image_axes, figure_or_axes, new_figure, single_axes
from svdimg.plot.scores import (
    label_components,
    legend_width,
    on_components,
    plot_groups,
    two_components,
)
from svdimg.plot.style import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DRAWN = 200  # eigenfaces
_DEFAULT_PANEL_COUNT = 24  # with the mean
# The share of an eigenface's values that lie between black and white, so that a few extreme
# pixels do not dull the rest.
_EIGENFACE_QUANTILE = 0.998
_MAX_COLUMNS = 12  # of crops, and of a morph's steps

MAX_CROPS = 192
_CROP_SIDE = 0.85  # in inches
_CROP_CAPTION_HEIGHT = 0.15  # in inches
_CROP_CAPTION_SIZE = 5.5  # in points
_MAX_CROP_CAPTION_LENGTH = 19

# In inches. The legend is taken out of the width of the axes.
_SCATTER_SIZE = (10, 6.4)
_SCATTER_RECT = Rect(left=1.35, bottom=0.67, width=8.35, height=5.7)


@with_shared_parameters
def plot_eigenfaces(
    model: FaceModel, draw: int | None = None, *, title: str | None = None
) -> Figure:
    """Draw a model's mean face and its first eigenfaces, as ``svdimg eigenfaces`` does.

    Parameters
    ----------
    model : FaceModel
    draw : int, optional
        How many eigenfaces, up to 200. By default they fill 24 panels with the mean.
    {title}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_eigenfaces(svdimg.eigenfaces("faces"), 11).savefig("eigenfaces.png")
    """
    if draw is not None and not 1 <= draw <= MAX_DRAWN:
        raise SvdimgError(f"`draw` must be from 1 to {MAX_DRAWN}, not {draw}")
    means = {"Mean": model.mean}
    if model.unaligned_mean is not None:
        means = {"Mean before": model.unaligned_mean, "Mean aligned": model.mean}
    panels = [Panel(preview(model.as_picture(mean)), name) for name, mean in means.items()]

    count = draw or _DEFAULT_PANEL_COUNT - len(means)
    shares = model.spectrum.own_variances
    for index, eigenface in enumerate(model.eigenfaces[:count]):
        pixels = signed_to_gray(
            eigenface[..., None], magnitude_quantile(eigenface, _EIGENFACE_QUANTILE)
        )
        panels.append(Panel(pixels, f"{index + 1}: {share_text(shares[index])}"))
    if title is None:
        title = "Eigenfaces, with their shares of the variance"
    return draw_grid(panels, title)


def check_people(parameter: str, chosen: Sequence[str], people: Sequence[str]) -> set[str]:
    """Return the `chosen` names, given as that `parameter`, if each of them is among `people`."""
    names = [chosen] if isinstance(chosen, str) else [str(name) for name in chosen]
    known = list(dict.fromkeys(people))
    if not known:
        raise SvdimgError(f"`{parameter}` needs to know whose each face is")
    # A folder's names have their accents composed, and typed ones may not.
    names = [name if name in known else unicodedata.normalize("NFC", name) for name in names]
    missing = [name for name in names if name not in known]
    if missing or not names:
        whom = ", ".join(missing) or "nobody"
        raise SvdimgError(f"`{parameter}` names {whom}, and the people are {list_some(known)}")
    return set(names)


@with_shared_parameters
def plot_scatter(
    model: FaceModel,
    people: Sequence[str] | None = None,
    scatter: Sequence[int] | None = None,
    *,
    only: Sequence[str] | None = None,
    title: str | None = None,
    ax: AxesT | None = None,
) -> Figure | AxesT:
    """Plot the training faces on two components, as ``svdimg eigenfaces`` does.

    Parameters
    ----------
    model : FaceModel
    people : sequence of str, optional
        Whose each training face is, which gives the colours. By default ``model.people``, which a
        model has if it was built from a folder. An empty list gives no colours.
    scatter : (int, int), optional
        The two components, counted from 1. By default the first two.
    only : sequence of str, optional
        Plot the faces of these people alone, as ``--people`` does.
    {title}
    {ax}

    Returns
    -------
    matplotlib.figure.Figure
        Or `ax`, if it was given.

    Examples
    --------
    >>> svdimg.plot_scatter(svdimg.eigenfaces("faces"), scatter=(5, 6)).savefig("56.png")
    """
    if people is None:
        people = model.people or ()
    if len(people) not in (0, len(model.scores)):
        raise SvdimgError(f"there are {len(model.scores)} faces but {len(people)} names")
    components = two_components("scatter", scatter, model.rank)
    groups = [str(person) for person in people]
    points = on_components(model.scores, components)
    if only is not None:
        chosen = check_people("only", only, groups)
        points = points[[person in chosen for person in groups]]
        groups = [person for person in groups if person in chosen]
    # Colours would say nothing of one person, or where each file is a person of its own.
    elif len(set(groups)) in (1, len(groups)):
        groups = []

    if title is None:
        title = "Each face, by how much it has of two eigenfaces"
    rect = _SCATTER_RECT._replace(width=_SCATTER_RECT.width - legend_width(groups))
    axes = single_axes(ax, title, _SCATTER_SIZE, rect)
    plot_groups(axes, points, groups)
    label_components(axes, components, model.spectrum.own_variances[: model.rank])
    return figure_or_axes(axes, ax)


@with_shared_parameters
def plot_crops(folder: FaceFolder[Any], *, title: str | None = None) -> Figure:
    """Draw the faces that were read, each with its file's name. Of many, draw a sample.

    Parameters
    ----------
    folder : result of `read_faces`
    {title}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_crops(svdimg.read_faces("faces")).savefig("crops.png")
    """
    count = len(folder.faces)
    # Of many faces, those that svdimg cut out are the ones to check.
    candidates = folder.cut_out if count > MAX_CROPS and folder.cut_out else range(count)
    drawn = [candidates[index] for index in evenly(len(candidates), MAX_CROPS)]
    faces = [preview(Picture(folder.faces[index : index + 1][0])) for index in drawn]
    paths = relative_paths(folder)
    names = [paths[index] for index in drawn]
    if title is None:
        which = "The" if len(drawn) == count else f"{len(drawn)} of the"
        title = f"{which} {count:,} faces as used"

    # All the lengths from here on are in inches.
    height, width = (_CROP_SIDE * side / max(faces[0].shape) for side in faces[0].shape)
    row_pitch = height + _CROP_CAPTION_HEIGHT
    grid_height = math.ceil(len(faces) / _MAX_COLUMNS) * row_pitch
    figure = new_figure(_MAX_COLUMNS * _CROP_SIDE, grid_height, title)
    for index, (face, name) in enumerate(zip(faces, names, strict=True)):
        row, column = divmod(index, _MAX_COLUMNS)
        left = (column + 0.5) * _CROP_SIDE - width / 2
        bottom = grid_height - row * row_pitch - height
        axes = add_image_axes(figure, Rect(left, bottom, width, height), face)
        set_caption(axes, shorten(name, _MAX_CROP_CAPTION_LENGTH), _CROP_CAPTION_SIZE)
    return figure


def relative_paths(folder: FaceFolder[Any]) -> list[str]:
    """Return the path of each face's file within `folder`, with forward slashes."""
    prefix = os.path.join(folder.root, "")
    return [path.removeprefix(prefix).replace(os.sep, "/") for path in folder.paths]


@with_shared_parameters
def plot_morph(morph: Morph, *, title: str | None = None) -> Figure:
    """Draw the steps between two faces as a strip, as ``svdimg face morph`` does.

    Parameters
    ----------
    morph : Morph
        From ``FaceModel.morph``.
    {title}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> morph = svdimg.eigenfaces("faces").morph("faces/s5/1.png", "faces/s6/1.png")
    >>> svdimg.plot_morph(morph).savefig("morph.png")
    """
    faces = morph_previews(morph)
    last_step = len(faces) - 1
    panels = [Panel(face, f"{step / last_step:.0%}") for step, face in enumerate(faces)]
    if title is None:
        title = f"From one face to another, through {morph.rank} eigenfaces"
    return draw_grid(panels, title, columns=min(len(panels), _MAX_COLUMNS))


def draw_reconstructions(
    model: FaceModel, steps: Sequence[Reconstruction], note: str, title: str
) -> Figure:
    """Draw a face, with `note` below it, beside `steps`: its reconstructions by `model`."""
    original = model.as_picture(steps[0].face)
    panels = [Panel(preview(original), "Original", [note])]
    for step in steps:
        pixels = preview(step.picture, original)
        panels.append(Panel(pixels, f"Rank {step.rank}", [psnr_text(step.psnr)]))
    return draw_grid(panels, title)
