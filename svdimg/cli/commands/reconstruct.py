"""`svdimg face reconstruct`."""

from functools import partial

import click

from svdimg._shared.units import named_psnr_text
from svdimg.cli import options
from svdimg.cli.commands.face_input import detect_option
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.faces.detect.crops import NO_FACE
from svdimg.faces.files.store import load_model, model_path
from svdimg.faces.model import FaceModel, Reconstruction
from svdimg.io.write import encode_image
from svdimg.linalg.rule_keywords import check_ranks_or_rule
from svdimg.listing import FIGURE_FORMATS
from svdimg.plot.reports.faces import reconstruction_steps
from svdimg.plot.saving import DEFAULT_FIGURE_FORMAT, figure_file
from svdimg.sniffing import sniff_image

# Lossless only, so that the PSNR that is reported is that of the file.
PICTURE_FORMATS = ("png", "tif", "tiff", "npy", "pgm", "bmp", "webp")


def _verdict(result: Reconstruction) -> str:
    """Return whether the picture is a face, in words that say which test it failed."""
    if result.is_face:
        return "a face"
    if result.is_faceless:
        return f"{NO_FACE}: not a face"
    return "near enough, but without a face's edges: not a face" if result.is_near else "not a face"


def _reconstruct(
    job: Job,
    model: FaceModel,
    rule: Keywords,
    cutting: Keywords,
    ranks: tuple[int, ...] | None,
    title: str | None,
) -> Outcome:
    """Rebuild one face by `rule`, or draw it at each of `ranks` and report the highest."""
    format_notices: tuple[str, ...] = ()
    if ranks:
        draw, result = reconstruction_steps(model, job.source, ranks, title, **cutting)
        data = figure_file(draw, job.extension)
    else:
        result = model.reconstruct(job.source, **rule, **cutting)
        data, format_notices = encode_image(result.picture, job.extension)
    record = {
        "rank": result.rank,
        "psnr": result.psnr,
        "distance": result.distance,
        "left_out_distance": result.left_out_distance,
        "is_face": result.is_face,
        "box": result.box,
        "scores": result.scores.tolist(),
    }
    cut = f"face cut out at {','.join(map(str, result.box))}, " if result.box else ""
    summary = (
        f"{cut}rank {result.rank}, {named_psnr_text(result.psnr)}, "
        f"{result.distance:.5g} from face space "
        f"(usual for a new face: {result.left_out_distance:.5g}): {_verdict(result)}"
    )
    return Outcome(record, summary, {job.target: data}, result.notices + format_notices)


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.rank_rules
@options.ranks
@options.keywords(
    "cutting",
    detect_option(
        "Whether to cut the face out first. auto, the default, does so unless the picture is "
        "cropped as the model's faces are."
    ),
)
@options.title
@options.settings(*dict.fromkeys(PICTURE_FORMATS + FIGURE_FORMATS), batch=True)
def reconstruct(
    model: str,
    images: tuple[str, ...],
    rule: Keywords,
    cutting: Keywords,
    ranks: tuple[int, ...] | None,
    title: str | None,
    settings: Settings,
) -> None:
    """Rebuild pictures from a model's eigenfaces, and say whether each is a face.

    MODEL is the folder that svdimg eigenfaces wrote, or the model.npz in it. What the eigenfaces
    cannot rebuild of a picture is its distance from face space.

    \b
    Examples:
      svdimg face reconstruct faces.eigenfaces probe.png --rank 40
      svdimg face reconstruct faces.eigenfaces probe.png --ranks 5,20,80 -o steps.png
    """
    with options.as_usage_error():
        check_ranks_or_rule(ranks or (), rule)
    if title is not None and not ranks:
        raise click.UsageError("--title is for the figure that --ranks draws")
    with exit_on_error(settings, model):
        loaded = load_model(model)
    formats = FIGURE_FORMATS if ranks else PICTURE_FORMATS
    default = DEFAULT_FIGURE_FORMAT if ranks else loaded.extension
    plan = plan_files(images, settings, "reconstructed", formats, sniff_image, default=default)
    work = partial(_reconstruct, model=loaded, rule=rule, cutting=cutting, ranks=ranks, title=title)
    run(work, plan, settings, [model_path(model)])
