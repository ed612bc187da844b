"""Lists the files of a folder that count as inputs: all but clutter and svdimg's own output."""

import os
import re

from svdimg.io import folders
from svdimg.io.folders import Listing
from svdimg.sniffing import has_image_extension, sniff_image

MODEL_FILE = "model.npz"
CROPS_FILE = "crops.png"
_CONFUSION_FILE = "confusion.csv"
_SINGULAR_VALUES_FILE = "singular_values.csv"
COMPONENT_FILES = (_SINGULAR_VALUES_FILE, "mean.tif", "modes.tif", "scores.csv", "modes.png")
FIGURE_FORMATS = ("png", "svg", "pdf")

# The default names of outputs that are never an input, and of those that are a version of one.
_DERIVED_NAME = re.compile(r"\.(montage|spectrum|reconstructed|morph|lowrank)\.\w+$")
_VERSION_NAME = re.compile(r"(?P<original>.+)\.(decoded|compressed|denoised|inpainted)\.\w+")


def eigenface_names(extension: str) -> list[str]:
    """List the files of a model's folder whose figures have that `extension`."""
    stems = ("eigenfaces", "spectrum", "reconstruction", "scatter")
    figures = [f"{stem}.{extension}" for stem in stems]
    return [MODEL_FILE, "mean.png", "scores.csv", CROPS_FILE, *figures]


def report_names(extension: str) -> list[str]:
    """List the files of an evaluation's report whose figures have that `extension`."""
    figures = [f"confusion.{extension}", f"accuracy.{extension}"]
    return [_CONFUSION_FILE, "accuracy.csv", *figures, CROPS_FILE]


def _own_output(names: list[str]) -> set[str]:
    """Return the names that are svdimg's output in a folder whose files have these `names`."""
    own = {name for name in names if _DERIVED_NAME.search(name)}
    # Each kind of output folder is known by one file that only it has.
    if _SINGULAR_VALUES_FILE in names:
        own.update(COMPONENT_FILES)
    for extension in FIGURE_FORMATS:
        if MODEL_FILE in names:
            own.update(eigenface_names(extension))
        if _CONFUSION_FILE in names:
            own.update(report_names(extension))

    # A decoded or denoised picture is a mere version only while its original is beside it.
    originals = {name for name in names if not name.endswith(".svd")}
    originals |= {os.path.splitext(name)[0] for name in originals}
    for name in names:
        version = _VERSION_NAME.fullmatch(name)
        if version and version["original"] in originals:
            own.add(name)
    return own


def _own_output_and_copies(names: list[str]) -> set[str]:
    """Return the `names` that are svdimg's output, or a `.svd` file of an image among them."""
    svd_files = {name for name in names if name.endswith(".svd")}
    if not svd_files:
        return _own_output(names)
    images = {name for name in names if has_image_extension(name)} - svd_files
    stems = images | {os.path.splitext(name)[0].removesuffix(".decoded") for name in images}
    copies = {name for name in svd_files if name.removesuffix(".svd") in stems}
    return _own_output(names) | copies


def list_folder(
    root: str, *, recursive: bool, leave_out: str | None = None, every_svd: bool = False
) -> Listing:
    """List the possible inputs in the folder `root`, but none in the folder `leave_out`.

    A `.svd` file that lies beside its original or its decoding is listed only with `every_svd`.
    """
    unwanted = _own_output if every_svd else _own_output_and_copies
    return folders.list_folder(root, unwanted, recursive=recursive, leave_out=leave_out)


def listings_apart(train: str, test: str) -> tuple[Listing, Listing]:
    """List two trees so that they share no file, even if one lies inside the other."""
    return (
        list_folder(train, recursive=True, leave_out=test),
        list_folder(test, recursive=True, leave_out=train),
    )


def images_in(folder: str) -> tuple[list[str], list[str]]:
    """Return the paths of the images directly in `folder`, and those of what is skipped."""
    listing = list_folder(folder, recursive=False)
    images = []
    skipped = list(listing.skipped)
    for path in listing.files:
        if sniff_image(path) is None:
            skipped.append(path)
        else:
            images.append(path)
    return images, skipped
