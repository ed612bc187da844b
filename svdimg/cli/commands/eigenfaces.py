"""`svdimg eigenfaces`."""

import os
from dataclasses import dataclass

import click

from svdimg.arrays import Array
from svdimg.cli import options
from svdimg.cli.commands import face_input
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_folder
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.faces.model import FaceModel, fit_eigenfaces, to_bytes
from svdimg.io.folders import EIGENFACE_FILES, Listing, list_folder
from svdimg.io.images.face_folder import read_face
from svdimg.io.images.writer import encode_image
from svdimg.io.models.model_file import encode_model
from svdimg.io.tables.writer import encode_table
from svdimg.lowrank.rules import RankRule, labelled_cuts, rising_ranks
from svdimg.lowrank.subspace import mean_of
from svdimg.pixels.picture import Picture
from svdimg.progress import report
from svdimg.units import share_text


def _figures(
    model: FaceModel,
    rule: RankRule | None,
    name: str,
    face: Array,
    is_new: bool,
    before: Array | None,
) -> dict[str, bytes]:
    from svdimg.figures.faces import draw_eigenfaces, draw_reconstruction
    from svdimg.figures.spectrum import draw_spectrum

    report("drawing")
    cuts = labelled_cuts(model.spectrum, rule)
    steps = [model.reconstruct(face, rank) for rank in rising_ranks(model.rank)]
    label = "probe" if is_new else "training face"
    title = "The probe" if is_new else "A training face (which flatters the model)"
    return {
        "mean.png": encode_image(Picture(to_bytes(model.mean)), "png")[0],
        "eigenfaces.png": draw_eigenfaces(
            model, f"Eigenfaces of {name}, with their variance", before
        ),
        "spectrum.png": draw_spectrum(model.spectrum, cuts, f"Singular values of {name}", "png"),
        "reconstruction.png": draw_reconstruction(label, steps, f"{title}, rebuilt", "png"),
    }


@dataclass(frozen=True)
class _Eigenfaces:
    listing: Listing
    rule: RankRule | None
    size: tuple[int, int] | None
    probe: str | None
    align: bool

    def __call__(self, job: Job) -> Outcome:
        with face_input.faces_in(self.listing, self.size) as folder:
            count, height, width = folder.faces.shape
            face = (
                read_face(self.probe, (width, height)) if self.probe else folder.faces[:1][0].copy()
            )
            before = mean_of(folder.faces) if self.align else None
            model = fit_eigenfaces(folder.faces, self.rule, align=self.align)
        start = len(os.path.join(job.source, ""))
        names = [path[start:].replace(os.sep, "/") for path in folder.paths]
        header = ["file", *(f"pc{index + 1}" for index in range(model.rank))]
        name = os.path.basename(os.path.abspath(job.source))
        files = _figures(model, self.rule, name, face, bool(self.probe), before)
        files["scores.csv"] = encode_table(header, names, model.scores, "%.3f")
        files["model.npz"] = encode_model(model)
        record = {
            "faces": count,
            "width": width,
            "height": height,
            "rank": model.rank,
            "variance": model.variance,
            "skipped": folder.skipped,
        }
        return Outcome(
            record,
            f"{count:,} faces of {width}x{height}, rank {model.rank}, "
            f"{share_text(model.variance)} of the variance",
            {os.path.join(job.target, part): files[part] for part in EIGENFACE_FILES},
            [*folder.notices, *rank_notices(self.rule, model.rank)],
        )


@click.command()
@click.argument("folder", type=options.PATH)
@options.rank_rules
@face_input.resize
@click.option("--align", is_flag=True, help="Shift, turn and scale the faces to match each other.")
@click.option("--probe", type=options.PATH, help="The face that reconstruction.png rebuilds.")
@options.settings()
def eigenfaces(
    folder: str,
    rule: RankRule | None,
    resize: tuple[int, int] | None,
    align: bool,
    probe: str | None,
    settings: Settings,
) -> None:
    """Build eigenfaces from a folder of cropped faces.

    Writes a folder with the model, figures and each image's scores. With no rank rule it keeps
    every component, up to 250.

    \b
    Examples:
      svdimg eigenfaces faces/
      svdimg eigenfaces faces/ --variance 0.95 --resize 64x64 -o small/
    """
    plan = plan_folder(folder, settings, "eigenfaces", EIGENFACE_FILES)
    with preparing(settings, folder):
        listing = list_folder(folder, recursive=True)
    also_read = [*listing.files, *([probe] if probe else [])]
    run(_Eigenfaces(listing, rule, resize, probe, align), plan, settings, also_read)
