"""The folders that `eigenfaces` and `face evaluate` write."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svdimg._shared.arrays import Rows
from svdimg._shared.progress import report
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.load import FaceFolder
from svdimg.faces.detect.crops import FaceCrop, shots_in
from svdimg.faces.eigenfaces import FaceModel, eigenfaces
from svdimg.faces.files.model_file import encode_model
from svdimg.faces.recognise.recognition import Evaluation
from svdimg.inputs import ImageLike
from svdimg.io.write import encode_image
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.linalg.rules import rising_ranks
from svdimg.listing import CROPS_FILE, MODEL_FILE
from svdimg.plot.face_sheets import (
    accuracy_sheet,
    crops_sheet,
    eigenfaces_sheet,
    relative_paths,
    scatter_sheet,
    steps_sheet,
)
from svdimg.plot.painting import figure_file, figure_files
from svdimg.plot.sheets.evaluation import draw_confusion
from svdimg.plot.sheets.sheet import Sheet
from svdimg.plot.spectrum import Marked, spectrum_sheet
from svdimg.tables.csv.writer import encode_table

_REPORT_RANKS = (1, 2, 5, 10, 20, 50, 100, 200)


@dataclass(frozen=True)
class ReportOptions:
    """What the figures in a model's folder are to show."""

    probe: ImageLike | None = None
    draw: int | None = None
    scatter: Sequence[int] | None = None
    extension: str = "png"
    rule: Mapping[str, Any] = field(default_factory=dict)


def _model_sheets(
    model: FaceModel, name: str, people: list[str] | None, first: FaceCrop, wishes: ReportOptions
) -> dict[str, Sheet]:
    title, label = "A training face (which flatters the model), rebuilt", "training face"
    if wishes.probe is not None:
        [first], title, label = shots_in(wishes.probe, model.framer), "The probe, rebuilt", "probe"
    return {
        "eigenfaces": eigenfaces_sheet(
            model, wishes.draw, f"Eigenfaces of {name}, with their variance"
        ),
        "spectrum": spectrum_sheet([Marked(name, model.spectrum, rank_rule(**wishes.rule))]),
        "reconstruction": steps_sheet(model, first, rising_ranks(model.rank), title, label)[0],
        "scatter": scatter_sheet(model, people, wishes.scatter),
    }


def crops_file(folder: FaceFolder[Rows]) -> dict[str, bytes]:
    return {CROPS_FILE: figure_file(crops_sheet(folder), "png")} if folder.detected else {}


def eigenface_files(
    folder: FaceFolder[Rows], align: bool, wishes: ReportOptions
) -> tuple[FaceModel, dict[str, bytes], tuple[str, ...]]:
    """The model, the files of its output folder by name, and notices."""
    # Taken first, since aligning changes faces that are on disk.
    first = FaceCrop(folder.faces[:1][0].copy())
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
    files = figure_files(_model_sheets(model, name, people, first, wishes), wishes.extension)
    files[MODEL_FILE] = encode_model(model)
    files["mean.png"], lost = encode_image(model.as_picture(model.mean), "png")
    header = ["file", *(f"pc{index + 1}" for index in range(model.rank))]
    scores = model.scores if model.scale.dtype.kind == "f" else model.scores.astype(float).round(3)
    files["scores.csv"] = encode_table(header, scores, relative_paths(folder))
    notices += [f"mean.png: {text.replace('TIFF keeps', 'model.npz keeps')}" for text in lost]
    return model, files, (*model.notices, *notices)


def report_ranks(folder: FaceFolder[Rows]) -> list[int]:
    """Where none were given: those that the faces of a fold can reach."""
    return [rank for rank in _REPORT_RANKS if rank < 0.7 * len(folder.faces)]


def report_files(evaluation: Evaluation, extension: str) -> dict[str, bytes]:
    ranks, people = [*map(str, evaluation.by_rank)], [*evaluation.correct]
    accuracies = np.array([[accuracy] for accuracy in evaluation.by_rank.values()])
    sheets = {"accuracy": accuracy_sheet(evaluation), "confusion": draw_confusion(evaluation)}
    return figure_files(sheets, extension) | {
        "accuracy.csv": encode_table(["rank", "accuracy"], accuracies, ranks),
        "confusion.csv": encode_table(["person", *people], evaluation.matrix, people),
    }
