"""The files of the commands that build, use and evaluate a face model."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from svdimg._shared.arrays import Rows
from svdimg._shared.choices import ANIMATION_FORMATS, DEFAULT_DETECT, Detect
from svdimg._shared.progress import report
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.detect.crops import FaceCrop
from svdimg.faces.eigenfaces import eigenfaces
from svdimg.faces.files.model_file import encode_model
from svdimg.faces.model import SMOOTH_STEPS, FaceModel, Morph, Reconstruction
from svdimg.faces.recognise.evaluate import Evaluation
from svdimg.inputs import ImageLike
from svdimg.io.write import encode_image
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.linalg.rules import Rank, rising_ranks
from svdimg.listing import CROPS_FILE, MODEL_FILE
from svdimg.plot.animation import animate_morph
from svdimg.plot.evaluation import plot_accuracy, plot_confusion
from svdimg.plot.faces import (
    check_people,
    draw_reconstructions,
    plot_crops,
    plot_eigenfaces,
    plot_morph,
    plot_scatter,
    relative_paths,
)
from svdimg.plot.marked_spectrum import MarkedSpectrum
from svdimg.plot.saving import DrawFigure, figure_file, figure_files
from svdimg.plot.spectrum import draw_spectra
from svdimg.plot.style import shorten
from svdimg.tables.csv.writer import encode_table

# The ranks at which an evaluation's report measures accuracy, where none are given.
_REPORT_RANKS = (1, 2, 5, 10, 20, 50, 100, 200)
# A fold of the cross-validation trains on four fifths of the faces, so it reaches this share.
_MAX_RANK_SHARE = 0.7
_SCORE_DECIMALS = 3  # in scores.csv, for faces of whole numbers


@dataclass(frozen=True)
class ReportOptions:
    """What the figures in a model's folder are to show.

    Attributes
    ----------
    probe : image, optional
        The face whose reconstruction is drawn. By default the first training face.
    draw : int, optional
        How many eigenfaces are drawn.
    scatter : (int, int), optional
        The components of the scatter plot, counted from 1.
    people : sequence of str, optional
        The only people that the scatter plot shows.
    extension : {"png", "pdf", "svg"}
        The format of the figures.
    rule : mapping
        The keywords of the model's rank rule.
    title : str, optional
        The title of every figure, in place of its own.
    """

    probe: ImageLike | None = None
    draw: int | None = None
    scatter: Sequence[int] | None = None
    people: Sequence[str] | None = None
    extension: str = "png"
    rule: Mapping[str, Any] = field(default_factory=dict)
    title: str | None = None


def eigenface_files(
    folder: FaceFolder[Rows], align: bool, options: ReportOptions
) -> tuple[FaceModel, dict[str, bytes], tuple[str, ...]]:
    """Build the model of `folder`, and return it, its folder's files by name, and notices."""
    if options.people:  # before the work, which may be long
        check_people("people", options.people, folder.people)
    # Copied first, since aligning changes faces that are kept on disk.
    first_face = FaceCrop(folder.faces[:1][0].copy())
    model = eigenfaces(folder, align=align, **options.rule)
    report("drawing")
    try:
        _, notices = folder.people_and_notices()
    except SvdimgError as error:
        notices = [f"the scatter plot has no colours: {error.cause}"]
    if (options.draw or 0) > model.rank:
        notices.append(f"drew all {model.rank} eigenfaces that there are")

    name = os.path.basename(os.path.abspath(folder.source))
    files = figure_files(_model_figures(model, name, first_face, options), options.extension)
    files[MODEL_FILE] = encode_model(model)
    files["mean.png"], mean_notices = encode_image(model.as_picture(model.mean), "png")
    for notice in mean_notices:
        # The usual advice is to save a TIFF, but here the exact values are in the model's file.
        notices.append("mean.png: " + notice.replace("TIFF keeps", "model.npz keeps"))

    scores = model.scores
    # Further decimals mean nothing for whole pixel values, but float faces may be of any size.
    if model.scale.dtype.kind != "f":
        scores = scores.astype(float).round(_SCORE_DECIMALS)
    header = ["file", *(f"pc{index + 1}" for index in range(model.rank)), "person"]
    people = model.people or [""] * len(scores)
    files["scores.csv"] = encode_table(header, scores, relative_paths(folder), last=people)
    return model, files, (*model.notices, *notices)


def _model_figures(
    model: FaceModel, name: str, first_face: FaceCrop, options: ReportOptions
) -> dict[str, DrawFigure]:
    """Return the figures of a model by their files' stems. `name` is that of its faces' folder."""
    if options.probe is None:
        face = first_face
        note = "from the folder"
        steps_title = "One of the model's own faces, rebuilt (a new face needs more eigenfaces)"
    else:
        face = model.cropper.crop_main_face(options.probe)
        note = "probe"
        steps_title = "A new face, rebuilt from eigenfaces"
    eigenfaces_title = f"Eigenfaces of {shorten(name)}, with their shares of the variance"
    if options.title is not None:
        steps_title = options.title
        eigenfaces_title = options.title

    steps = _reconstruct_at_ranks(model, face, rising_ranks(model.rank))
    spectrum = MarkedSpectrum(name, model.spectrum, rank_rule(**options.rule))
    return {
        "eigenfaces": partial(plot_eigenfaces, model, options.draw, title=eigenfaces_title),
        "spectrum": partial(draw_spectra, [spectrum], options.title),
        "reconstruction": partial(draw_reconstructions, model, steps, note, steps_title),
        "scatter": partial(
            plot_scatter, model, scatter=options.scatter, only=options.people, title=options.title
        ),
    }


def _reconstruct_at_ranks(
    model: FaceModel, face: FaceCrop, ranks: Sequence[int]
) -> list[Reconstruction]:
    """Reconstruct `face` at each of `ranks`, in rising order and with no rank twice."""
    by_rank = {}
    for rank in sorted(ranks):
        reconstruction = model.reconstruct_crop(face, Rank(rank))
        by_rank[reconstruction.rank] = reconstruction
    return list(by_rank.values())


def crops_file(folder: FaceFolder[Rows], title: str | None = None) -> dict[str, bytes]:
    """Return the PNG of the faces of `folder` by its name, if any were cut out of photos."""
    if not folder.cut_out:
        return {}
    return {CROPS_FILE: figure_file(partial(plot_crops, folder, title=title), "png")}


def reconstruction_steps(
    model: FaceModel,
    path: str,
    ranks: Sequence[int],
    title: str | None = None,
    detect: Detect = DEFAULT_DETECT,
) -> tuple[DrawFigure, Reconstruction]:
    """Reconstruct the face in a file at each of `ranks`; return their figure and the highest."""
    face = model.cropper.crop_main_face(path, detect)
    note = ""
    if model.aligner:
        note = "aligned"
    elif face.box:
        note = "cropped"
    if title is None:
        title = f"{shorten(os.path.basename(path))}, rebuilt from eigenfaces"
    steps = _reconstruct_at_ranks(model, face, ranks)
    return partial(draw_reconstructions, model, steps, note, title), steps[-1]


def morph_file(
    model: FaceModel,
    faces: tuple[str, str],
    steps: int | None,
    extension: Any,
    title: str | None = None,
    **rule: Any,
) -> tuple[Morph, bytes]:
    """Morph between the files `faces`, and return that with its animation or its figure.

    `extension` chooses between the two. `rule` holds the keywords of a rank rule.
    """
    if extension in ANIMATION_FORMATS:
        morph = model.morph(*faces, steps or SMOOTH_STEPS, **rule)
        return morph, animate_morph(morph, file_format=extension).data
    morph = model.morph(*faces, steps, **rule)
    return morph, figure_file(partial(plot_morph, morph, title=title), extension)


def report_ranks(folder: FaceFolder[Rows]) -> list[int]:
    """Return the default ranks of an evaluation's report that the faces of `folder` can reach."""
    # A fold trains on only four fifths of the faces, and has fewer components than that.
    return [rank for rank in _REPORT_RANKS if rank < _MAX_RANK_SHARE * len(folder.faces)]


def report_files(
    evaluation: Evaluation, extension: str, title: str | None = None
) -> dict[str, bytes]:
    """Return the accuracy and the confusion matrix, each as a figure and as CSV, by file name."""
    figures: dict[str, DrawFigure] = {
        "accuracy": partial(plot_accuracy, evaluation, title=title),
        "confusion": partial(plot_confusion, evaluation, title=title),
    }
    ranks = [str(rank) for rank in evaluation.by_rank]
    accuracies = np.array([[accuracy] for accuracy in evaluation.by_rank.values()])
    people = list(evaluation.correct)
    return figure_files(figures, extension) | {
        "accuracy.csv": encode_table(["rank", "accuracy"], accuracies, ranks),
        "confusion.csv": encode_table(["person", *people], evaluation.matrix, people),
    }
