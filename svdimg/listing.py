"""The files of a folder that count as inputs: all but clutter, and svdimg's own output."""

import os
import re
from dataclasses import dataclass

from svdimg.codec.container import Container
from svdimg.codec.header import MAGIC
from svdimg.codec.original import read_original
from svdimg.codec.svd_file import read_svd
from svdimg.errors import SvdimgError
from svdimg.inputs import open_image
from svdimg.io import folders
from svdimg.io.faults import NotAnImageError
from svdimg.io.file_types import extensions_of
from svdimg.io.folders import Listing
from svdimg.io.formats.capabilities import IMAGE_FORMATS, natural_extension
from svdimg.io.source import open_source, starts_with

MODEL_FILE = "model.npz"
CROPS_FILE = "crops.png"
COMPONENT_FILES = ("singular_values.csv", "mean.tif", "modes.tif", "scores.csv", "modes.png")
FIGURE_FORMATS = ("png", "svg", "pdf")
_NEVER_INPUT = re.compile(r"\.(montage|spectrum|reconstructed|morph|lowrank)\.\w+$")
_VERSION = re.compile(r"(.+)\.(decoded|compressed|denoised|inpainted)\.\w+")


def eigenface_names(extension: str) -> list[str]:
    """Of the files in a model's folder, with figures of that type."""
    stems = ("eigenfaces", "spectrum", "reconstruction", "scatter")
    return [MODEL_FILE, "mean.png", "scores.csv", CROPS_FILE, *(f"{s}.{extension}" for s in stems)]


def report_names(extension: str) -> list[str]:
    tables = [f"{stem}.{end}" for end in ("csv", extension) for stem in ("confusion", "accuracy")]
    return [*tables, CROPS_FILE]


def _own_output(names: list[str]) -> set[str]:
    own = {name for name in names if _NEVER_INPUT.search(name)}
    if COMPONENT_FILES[0] in names:
        own.update(COMPONENT_FILES)
    for names_with in (eigenface_names, report_names):
        if names_with("png")[0] in names:  # by which such a folder is known
            own.update(*map(names_with, FIGURE_FORMATS))
    # A decoded or denoised picture is a copy only while its original is beside it.
    originals = {name for name in names if not name.endswith(".svd")}
    originals |= {os.path.splitext(name)[0] for name in originals}
    return own | {n for n in names if (match := _VERSION.fullmatch(n)) and match[1] in originals}


def _own_output_and_copies(names: list[str]) -> set[str]:
    """A `.svd` file is an image of its own, unless its original or its decoding is beside it."""
    if not any(name.endswith(".svd") for name in names):
        return _own_output(names)
    images = [name for name in names if has_image_extension(name) and not name.endswith(".svd")]
    stems = {*images, *(os.path.splitext(name)[0].removesuffix(".decoded") for name in images)}
    return _own_output(names) | {n for n in names if n.endswith(".svd") and n[:-4] in stems}


def list_folder(
    root: str, *, recursive: bool, leave_out: str | None = None, every_svd: bool = False
) -> Listing:
    unwanted = _own_output if every_svd else _own_output_and_copies
    return folders.list_folder(root, unwanted, recursive=recursive, leave_out=leave_out)


def check_svd(path: str) -> None:
    """Raise an error unless a `.svd` file is whole, by its checksum. Nothing is decoded."""
    with open_source(path) as stream:
        read_svd(stream)


def listings_apart(train: str, test: str) -> tuple[Listing, Listing]:
    """One folder may lie inside the other."""
    return (
        list_folder(train, recursive=True, leave_out=test),
        list_folder(test, recursive=True, leave_out=train),
    )


def images_in(folder: str) -> tuple[list[str], list[str]]:
    """The images directly in `folder`, and the other files."""
    listing = list_folder(folder, recursive=False)
    others = {path for path in listing.files if probe_image(path) is None}
    images = [path for path in listing.files if path not in others]
    return images, listing.skipped + [path for path in listing.files if path in others]


_EXTENSIONS = tuple(f".{extension}" for extension in (*IMAGE_FORMATS, "heic", "svd"))


@dataclass(frozen=True)
class Probe:
    pixels: int = 0
    extension: str = "png"  # of a format that holds the picture


def has_image_extension(path: str) -> bool:
    return path.lower().endswith(_EXTENSIONS)


def probe_image(path: str) -> Probe | None:
    try:
        with open_source(path) as stream:
            opened = open_image(stream)
            return Probe(opened.width * opened.height, "png" if opened.fits_png else "tif")
    except NotAnImageError:
        return Probe() if has_image_extension(path) else None
    except SvdimgError:
        return Probe()


def probe_uncompressed(path: str) -> Probe | None:
    return None if path.lower().endswith(".svd") else probe_image(path)


def _default_extension(shell: Container, payload: bytes) -> str:
    """Return the extension of a stored original, or else of a format that holds the picture."""
    if shell.header.layout == "original":
        original = read_original(shell.header, payload)
        if not original.gray:
            return extensions_of(original.data)[0]
    return natural_extension(shell.header.dtype, shell.metadata)


def probe_svd(path: str) -> Probe | None:
    is_wanted = path.lower().endswith(".svd")
    try:
        with open_source(path) as stream:
            is_wanted |= starts_with(stream, MAGIC)
            shell, payload = read_svd(stream)
            extension = _default_extension(shell, payload)
    except SvdimgError:
        return Probe() if is_wanted else None
    return Probe(shell.header.width * shell.header.height, extension)
