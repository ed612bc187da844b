"""The files of the commands that build and use a face model."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from svdimg._shared.arrays import Rows
from svdimg._shared.choices import DEFAULT_DETECT, Detect
from svdimg._shared.progress import report
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.detect.crops import FaceCrop
from svdimg.faces.files.model_file import encode_model
from svdimg.faces.model import FaceModel, Reconstruction
from svdimg.inputs import ImageLike
from svdimg.io.write import encode_image
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.linalg.rules import Rank, rising_ranks
from svdimg.listing import CROPS_FILE, MODEL_FILE
from svdimg.plot.faces import (
    draw_reconstructions,
    plot_crops,
    plot_eigenfaces,
    plot_scatter,
    relative_paths,
)
from svdimg.plot.marked_spectrum import MarkedSpectrum
from svdimg.plot.saving import DEFAULT_FIGURE_FORMAT, DrawFigure, figure_file, figure_files
from svdimg.plot.spectrum import draw_spectra
from svdimg.plot.style import shorten
from svdimg.tables.csv.writer import encode_table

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
    extension: str = DEFAULT_FIGURE_FORMAT
    rule: Mapping[str, Any] = field(default_factory=dict)
    title: str | None = None


def eigenface_files(
    folder: FaceFolder[Rows], model: FaceModel, first_face: FaceCrop, options: ReportOptions
) -> tuple[dict[str, bytes], tuple[str, ...]]:
    """Return the files of the `model` of `folder` by name, and notices.

    `first_face` is the folder's first as it was read, which is rebuilt if there is no probe.
    """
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
    return files, (*model.notices, *notices)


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
    if options.title is not None:
        steps_title = options.title

    steps = _reconstruct_at_ranks(model, face, rising_ranks(model.rank))
    spectrum = MarkedSpectrum(name, model.spectrum, rank_rule(**options.rule))
    return {
        "eigenfaces": partial(plot_eigenfaces, model, options.draw, title=options.title),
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
