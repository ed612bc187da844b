"""`svdimg info`."""

from dataclasses import asdict, replace
from typing import Any

import click

from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.codec import container
from svdimg.codec.decompress import stored_rank
from svdimg.faces.gallery import Gallery
from svdimg.faces.model import FaceModel
from svdimg.io.models import archive
from svdimg.io.models.gallery_file import gallery_from
from svdimg.io.models.model_file import model_from, model_path
from svdimg.io.source import open_source, starts_with, stream_size
from svdimg.io.svd_file import read_container
from svdimg.units import printable


def _describe_svd(file: container.Container) -> dict[str, Any]:
    header = file.header
    return {
        "kind": "svd",
        "version": container.VERSION,
        "width": header.width,
        "height": header.height,
        "channels": header.channels,
        "bit_depth": header.bit_depth,
        "layout": header.layout,
        "rank": stored_rank(file),
        "metadata": [name for name, body in asdict(file.metadata).items() if body],
    }


def _describe_model(model: FaceModel) -> dict[str, Any]:
    return {
        "width": model.size[0],
        "height": model.size[1],
        "rank": model.rank,
        "faces": len(model.scores),
        "variance": model.variance,
        "aligned": model.aligner is not None,
    }


def _describe_gallery(gallery: Gallery) -> dict[str, Any]:
    return {
        "width": gallery.size[0],
        "height": gallery.size[1],
        "rank": len(gallery.matcher.views[0].components),
        "faces": len(gallery.matcher.owners),
        "features": gallery.features,
        "threshold": gallery.threshold,
        "people": len(gallery.people),
        "names": list(gallery.people),
    }


def _describe_archive(file: archive.Archive) -> dict[str, Any]:
    if file.kind == "gallery":
        return {
            "kind": "gallery",
            "version": archive.VERSION,
            **_describe_gallery(gallery_from(file)),
        }
    return {"kind": "model", "version": archive.VERSION, **_describe_model(model_from(file))}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return printable(", ".join(value)) or "none"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _info(job: Job) -> Outcome:
    with open_source(model_path(job.source)) as stream:
        size = stream_size(stream)
        if starts_with(stream, archive.ZIP_MAGIC):
            record = _describe_archive(archive.read_archive(stream))
        else:
            record = _describe_svd(read_container(stream))
    record["bytes"] = size
    lines = [f"  {key}: {_shown(value)}" for key, value in record.items() if value is not None]
    return Outcome(record, lines=[printable(job.source), *lines])


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.settings(writes=False)
def info(files: tuple[str, ...], settings: Settings) -> None:
    """Check a .svd file, a model or a gallery, and say what it holds.

    \b
    Example:
      svdimg info photo.svd faces.eigenfaces
    """
    run(_info, plan_printing(files, settings), replace(settings, jobs=1))
