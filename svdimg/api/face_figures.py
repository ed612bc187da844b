"""Figures of faces, and the folders that `eigenfaces` and `face evaluate` write."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from svdimg.api.face_sets import FaceFolder
from svdimg.api.faces import FaceModel, Morph, Reconstruction, eigenfaces, rebuilt
from svdimg.api.figures import figure_file
from svdimg.api.inputs import ImageLike
from svdimg.api.listing import CROPS_FILE, MODEL_FILE
from svdimg.api.probing import Shot, shots_in
from svdimg.api.recognition import Evaluation
from svdimg.api.rules import rank_rule, two_components
from svdimg.api.spectra import Marked, spectrum_figure
from svdimg.arrays import Rows, evenly, sample_of
from svdimg.errors import SvdimgError
from svdimg.figures.panel import Panel
from svdimg.io.images.animation import ANIMATION_FORMATS, encode_animation
from svdimg.io.images.resize import fitted, preview
from svdimg.io.images.writer import encode_image
from svdimg.io.models.model_file import encode_model
from svdimg.io.tables.writer import encode_table
from svdimg.lowrank.rules import Rank, rising_ranks
from svdimg.pixels.picture import Picture
from svdimg.progress import report
from svdimg.units import psnr_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_DRAWN, MOST_CROPS = 200, 192
# For a report whose ranks were not given.
REPORT_RANKS = (1, 2, 5, 10, 20, 50, 100, 200)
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
    from svdimg.figures.faces import draw_eigenfaces

    if draw is not None and not 1 <= draw <= MOST_DRAWN:
        raise SvdimgError(f"`draw` must be from 1 to {MOST_DRAWN}, not {draw}")
    means = {"Mean": model.mean}
    if model.unaligned_mean is not None:
        means = {"Mean before": model.unaligned_mean, "Mean aligned": model.mean}
    panels = [Panel(preview(model.as_picture(mean)), name) for name, mean in means.items()]
    return draw_eigenfaces(model, panels, draw or 24 - len(means), title)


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
    from svdimg.figures.scatter import draw_scatter

    if people is not None and len(people) != len(model.scores):
        raise SvdimgError(f"there are {len(model.scores)} faces but {len(people)} names")
    components = two_components("scatter", scatter, model.rank)
    return draw_scatter(model, components, [] if people is None else [*map(str, people)])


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
    from svdimg.figures.faces import draw_contact_sheet

    count, names = len(folder.faces), _relative_paths(folder)
    faces = [preview(Picture(face)) for face in sample_of(folder.faces, MOST_CROPS)]
    title = f"{'The' if count <= MOST_CROPS else f'{MOST_CROPS} of the'} {count:,} faces as used"
    return draw_contact_sheet(faces, [names[i] for i in evenly(count, MOST_CROPS)], title)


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
    from svdimg.figures.evaluation import draw_accuracy

    if not evaluation.by_rank:
        raise SvdimgError("there is no curve to draw; give `ranks` to evaluate")
    return draw_accuracy(evaluation)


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
    from svdimg.figures.evaluation import draw_confusion

    return draw_confusion(evaluation)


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
    from svdimg.figures.grid import draw_grid

    frames = _shown_frames(morph)
    panels = [Panel(f, f"{step / (len(frames) - 1):.0%}") for step, f in enumerate(frames)]
    title = f"From one face to another, through {morph.rank} eigenfaces"
    return draw_grid(panels, title, min(len(panels), 12))


def _shown_frames(morph: Morph) -> list[Any]:
    return [preview(Picture(frame), morph.picture) for frame in morph.picture.pixels]


def morph_file(morph: Morph, extension: str) -> bytes:
    """An animation goes there and back, and rests at each end."""
    if extension not in ANIMATION_FORMATS:
        return figure_file(plot_morph(morph), extension)
    frames = _shown_frames(morph)
    height, width = frames[0].shape
    zoom = max(_MORPH_HEIGHT / max(height, width), 1)
    frames = [fitted(frame, (round(width * zoom), round(height * zoom))) for frame in frames]
    one_way = [700] + [max(1600 // len(frames), 40)] * (len(frames) - 2)
    return encode_animation(frames + frames[-2:0:-1], one_way * 2, extension)


def _steps(
    model: FaceModel, shot: Shot, ranks: Sequence[int], title: str, label: str
) -> tuple["Figure", Reconstruction]:
    from svdimg.figures.grid import draw_grid

    steps = {(step := rebuilt(model, shot, Rank(rank))).rank: step for rank in sorted(ranks)}
    best = steps[max(steps)]
    original = model.as_picture(best.face)
    panels = [Panel(preview(original), "Original", [label])]
    for rank, step in steps.items():
        panels.append(
            Panel(preview(step.picture, original), f"Rank {rank}", [psnr_text(step.psnr)])
        )
    return draw_grid(panels, title), best


def reconstruction_steps(
    model: FaceModel, path: str, ranks: Sequence[int]
) -> tuple["Figure", Reconstruction]:
    """The figure of a face rebuilt at each of `ranks`, and the highest of those."""
    [shot] = shots_in(path, model.framer)
    label = "aligned" if model.aligner else "cropped" if shot.box else ""
    return _steps(model, shot, ranks, f"{os.path.basename(path)}, rebuilt from eigenfaces", label)


def _relative_paths(folder: FaceFolder[Any]) -> list[str]:
    start = os.path.join(folder.root, "")
    return [path.removeprefix(start).replace(os.sep, "/") for path in folder.paths]


@dataclass(frozen=True)
class Wishes:
    """What the figures in a model's folder are to show."""

    probe: ImageLike | None = None
    draw: int | None = None
    scatter: Sequence[int] | None = None
    extension: str = "png"
    rule: Mapping[str, Any] = field(default_factory=dict)


def _model_figures(
    model: FaceModel, name: str, people: list[str] | None, first: Shot, wishes: Wishes
) -> dict[str, "Figure"]:
    title, label = "A training face (which flatters the model), rebuilt", "training face"
    if wishes.probe is not None:
        [first], title, label = shots_in(wishes.probe, model.framer), "The probe, rebuilt", "probe"
    return {
        "eigenfaces": plot_eigenfaces(
            model, wishes.draw, title=f"Eigenfaces of {name}, with their variance"
        ),
        "spectrum": spectrum_figure([Marked(name, model.spectrum, rank_rule(**wishes.rule))]),
        "reconstruction": _steps(model, first, rising_ranks(model.rank), title, label)[0],
        "scatter": plot_scatter(model, people, wishes.scatter),
    }


def crops_file(folder: FaceFolder[Rows]) -> dict[str, bytes]:
    return {CROPS_FILE: figure_file(plot_crops(folder), "png")} if folder.detected else {}


def eigenface_files(
    folder: FaceFolder[Rows], align: bool, wishes: Wishes
) -> tuple[FaceModel, dict[str, bytes], tuple[str, ...]]:
    """The model, the files of its output folder by name, and notices."""
    # Taken first, since aligning changes faces that are on disk.
    first = Shot(folder.faces[:1][0].copy())
    model = eigenfaces(folder, align=align, **wishes.rule)
    report("drawing")
    people: list[str] | None
    try:
        people, notices = folder.people_and_doubts()
    except SvdimgError as error:
        people, notices = None, [f"the scatter plot has no colours: {error.cause}"]
    if (wishes.draw or 0) > model.rank:
        notices.append(f"drew all {model.rank} eigenfaces that there are")
    name = os.path.basename(os.path.abspath(folder.root))
    files = {
        f"{stem}.{wishes.extension}": figure_file(figure, wishes.extension)
        for stem, figure in _model_figures(model, name, people, first, wishes).items()
    }
    files[MODEL_FILE] = encode_model(model)
    files["mean.png"], lost = encode_image(model.as_picture(model.mean), "png")
    header = ["file", *(f"pc{index + 1}" for index in range(model.rank))]
    scores = model.scores if model.scale.dtype.kind == "f" else model.scores.astype(float).round(3)
    files["scores.csv"] = encode_table(header, scores, _relative_paths(folder))
    notices += [f"mean.png: {text.replace('TIFF keeps', 'model.npz keeps')}" for text in lost]
    return model, files, (*model.notices, *notices)


def report_files(evaluation: Evaluation, extension: str) -> dict[str, bytes]:
    ranks, people = [*map(str, evaluation.by_rank)], [*evaluation.correct]
    accuracies = np.array([[accuracy] for accuracy in evaluation.by_rank.values()])
    return {
        f"accuracy.{extension}": figure_file(plot_accuracy(evaluation), extension),
        f"confusion.{extension}": figure_file(plot_confusion(evaluation), extension),
        "accuracy.csv": encode_table(["rank", "accuracy"], accuracies, ranks),
        "confusion.csv": encode_table(["person", *people], evaluation.matrix, people),
    }
