"""Checks what a figure of faces is asked to show, and has it laid out."""

import os
from collections.abc import Sequence
from typing import Any

from svdimg._shared.arrays import evenly, sample_of
from svdimg._shared.units import psnr_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.load import FaceFolder
from svdimg.faces.detect.crops import FaceCrop, shots_in
from svdimg.faces.eigenfaces import FaceModel, Morph, Reconstruction, rebuilt
from svdimg.faces.recognise.recognition import Evaluation
from svdimg.image.picture import Picture
from svdimg.image.resize import preview
from svdimg.linalg.rule_keywords import two_components
from svdimg.linalg.rules import Rank
from svdimg.plot.sheets.evaluation import draw_accuracy
from svdimg.plot.sheets.faces import draw_contact_sheet, draw_eigenfaces
from svdimg.plot.sheets.grid import draw_grid
from svdimg.plot.sheets.panel import Panel
from svdimg.plot.sheets.scatter import draw_scatter
from svdimg.plot.sheets.sheet import Sheet

MAX_DRAWN, MAX_CROPS = 200, 192


def relative_paths(folder: FaceFolder[Any]) -> list[str]:
    start = os.path.join(folder.root, "")
    return [path.removeprefix(start).replace(os.sep, "/") for path in folder.paths]


def eigenfaces_sheet(model: FaceModel, draw: int | None, title: str) -> Sheet:
    if draw is not None and not 1 <= draw <= MAX_DRAWN:
        raise SvdimgError(f"`draw` must be from 1 to {MAX_DRAWN}, not {draw}")
    means = {"Mean": model.mean}
    if model.unaligned_mean is not None:
        means = {"Mean before": model.unaligned_mean, "Mean aligned": model.mean}
    panels = [Panel(preview(model.as_picture(mean)), name) for name, mean in means.items()]
    return draw_eigenfaces(model, panels, draw or 24 - len(means), title)


def scatter_sheet(
    model: FaceModel, people: Sequence[str] | None, scatter: Sequence[int] | None
) -> Sheet:
    if people is not None and len(people) != len(model.scores):
        raise SvdimgError(f"there are {len(model.scores)} faces but {len(people)} names")
    components = two_components("scatter", scatter, model.rank)
    return draw_scatter(model, components, [] if people is None else [*map(str, people)])


def crops_sheet(folder: FaceFolder[Any]) -> Sheet:
    count, names = len(folder.faces), relative_paths(folder)
    faces = [preview(Picture(face)) for face in sample_of(folder.faces, MAX_CROPS)]
    title = f"{'The' if count <= MAX_CROPS else f'{MAX_CROPS} of the'} {count:,} faces as used"
    return draw_contact_sheet(faces, [names[i] for i in evenly(count, MAX_CROPS)], title)


def accuracy_sheet(evaluation: Evaluation) -> Sheet:
    if not evaluation.by_rank:
        raise SvdimgError("there is no curve to draw; give `ranks` to evaluate")
    return draw_accuracy(evaluation)


def shown_frames(morph: Morph) -> list[Any]:
    return [preview(Picture(frame), morph.picture) for frame in morph.picture.pixels]


def morph_sheet(morph: Morph) -> Sheet:
    frames = shown_frames(morph)
    panels = [Panel(f, f"{step / (len(frames) - 1):.0%}") for step, f in enumerate(frames)]
    title = f"From one face to another, through {morph.rank} eigenfaces"
    return draw_grid(panels, title, min(len(panels), 12))


def steps_sheet(
    model: FaceModel, shot: FaceCrop, ranks: Sequence[int], title: str, label: str
) -> tuple[Sheet, Reconstruction]:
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
) -> tuple[Sheet, Reconstruction]:
    """The figure of a face rebuilt at each of `ranks`, and the highest of those."""
    [shot] = shots_in(path, model.framer)
    label = "aligned" if model.aligner else "cropped" if shot.box else ""
    return steps_sheet(
        model, shot, ranks, f"{os.path.basename(path)}, rebuilt from eigenfaces", label
    )
