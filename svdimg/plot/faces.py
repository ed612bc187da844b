"""Figures and animations of faces."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from svdimg._shared.choices import ANIMATION_FORMATS, AnimationFormat, check_choice
from svdimg.faces.dataset.load import FaceFolder
from svdimg.faces.eigenfaces import SMOOTH_STEPS, FaceModel, Morph
from svdimg.faces.recognise.recognition import Evaluation
from svdimg.image.resize import fitted
from svdimg.io.formats.animation import encode_animation
from svdimg.io.results import Animation
from svdimg.plot.face_sheets import (
    accuracy_sheet,
    crops_sheet,
    eigenfaces_sheet,
    morph_sheet,
    scatter_sheet,
    shown_frames,
)
from svdimg.plot.painting import as_figure, figure_file
from svdimg.plot.sheets.evaluation import draw_confusion

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MORPH_HEIGHT = 336


def plot_eigenfaces(
    model: FaceModel, draw: int | None = None, *, title: str = "Eigenfaces, with their variance"
) -> "Figure":
    """Draw a model's mean face and its first eigenfaces, as ``svdimg eigenfaces`` does.

    Parameters
    ----------
    model : FaceModel
    draw : int, optional
        How many eigenfaces, up to 200. By default they fill 24 panels with the mean.
    title : str

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_eigenfaces(svdimg.eigenfaces("faces"), 11).savefig("eigenfaces.png")
    """
    return as_figure(eigenfaces_sheet(model, draw, title))


def plot_scatter(
    model: FaceModel, people: Sequence[str] | None = None, scatter: Sequence[int] | None = None
) -> "Figure":
    """Plot the training faces on two components, as ``svdimg eigenfaces`` does.

    Parameters
    ----------
    model : FaceModel
    people : sequence of str, optional
        Whose each training face is. It gives the colours.
    scatter : (int, int), optional
        The two components, counted from 1. By default the first two.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> folder = svdimg.read_faces("faces")
    >>> svdimg.plot_scatter(svdimg.eigenfaces(folder), folder.people, (5, 6)).savefig("56.png")
    """
    return as_figure(scatter_sheet(model, people, scatter))


def plot_crops(folder: FaceFolder[Any]) -> "Figure":
    """Draw the faces that were read, each with its file's name. Of many, an even sample.

    Parameters
    ----------
    folder : result of `read_faces`

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_crops(svdimg.read_faces("faces")).savefig("crops.png")
    """
    return as_figure(crops_sheet(folder))


def plot_accuracy(evaluation: Evaluation) -> "Figure":
    """Plot accuracy against the number of components, as ``svdimg face evaluate -o`` does.

    Parameters
    ----------
    evaluation : Evaluation
        From `evaluate` with ``ranks``.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> result = svdimg.evaluate("faces", features="pixels", ranks=[1, 5, 20])
    >>> svdimg.plot_accuracy(result).savefig("accuracy.png")
    """
    return as_figure(accuracy_sheet(evaluation))


def plot_confusion(evaluation: Evaluation) -> "Figure":
    """Draw the confusion matrix, as ``svdimg face evaluate -o`` does.

    Parameters
    ----------
    evaluation : Evaluation

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_confusion(svdimg.evaluate("faces", features="pixels")).savefig("people.png")
    """
    return as_figure(draw_confusion(evaluation))


def plot_morph(morph: Morph) -> "Figure":
    """Draw the steps between two faces as a strip, as ``svdimg face morph`` does.

    Parameters
    ----------
    morph : Morph
        From ``FaceModel.morph``.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> morph = svdimg.eigenfaces("faces").morph("faces/s5/1.png", "faces/s6/1.png")
    >>> svdimg.plot_morph(morph).savefig("morph.png")
    """
    return as_figure(morph_sheet(morph))


def animate_morph(morph: Morph, *, file_format: AnimationFormat = "gif") -> Animation:
    """Animate a morph there and back, as ``svdimg face morph -o a.gif`` does.

    Parameters
    ----------
    morph : Morph
        From ``FaceModel.morph``. About 25 steps play smoothly.
    file_format : {"gif", "webp"}

    Returns
    -------
    Animation
        With ``data`` and ``save(path)``. Jupyter plays it.

    Examples
    --------
    >>> morph = svdimg.eigenfaces("faces").morph("faces/s5/1.png", "faces/s6/1.png", 25)
    >>> svdimg.animate_morph(morph).save("morph.gif")
    """
    check_choice("file_format", file_format, AnimationFormat)
    frames = shown_frames(morph)
    height, width = frames[0].shape
    zoom = max(_MORPH_HEIGHT / max(height, width), 1)
    frames = [fitted(frame, (round(width * zoom), round(height * zoom))) for frame in frames]
    one_way = [700] + [max(1600 // len(frames), 40)] * (len(frames) - 2)
    data = encode_animation(frames + frames[-2:0:-1], one_way * 2, file_format)
    return Animation(data, file_format, morph.notices, [morph.rank])


def morph_file(
    model: FaceModel, faces: tuple[str, str], steps: int | None, extension: Any, **rule: Any
) -> tuple[Morph, bytes]:
    if extension in ANIMATION_FORMATS:
        morph = model.morph(*faces, steps or SMOOTH_STEPS, **rule)
        return morph, animate_morph(morph, file_format=extension).data
    morph = model.morph(*faces, steps, **rule)
    return morph, figure_file(morph_sheet(morph), extension)
