"""The `svdimg` command."""

import gc
import logging
import os
import sys

import click

from svdimg import __version__
from svdimg.cli.groups import lazy_group
from svdimg.cli.runner.signals import die_at_once_on_interrupt
from svdimg.cli.shell import expand_wildcards, prepare_streams
from svdimg.errors import cause_of

# Importing makes many objects and no garbage, and collecting would be a tenth of a short run.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# How long OpenBLAS's idle threads spin before they sleep. Its own default is a tenth of a second,
# which they would take from other programs.
_LOG2_SPIN_CYCLES = 16

COMMANDS = {
    "compress": "Compress photos, movies and cubes into .svd files.",
    "decompress": "Turn .svd files back into images.",
    "info": "Say what a .svd file, a model or a gallery holds.",
    "montage": "Draw an image at rising ranks.",
    "spectrum": "Plot an image's singular values.",
    "factors": "Write U, S and Vt as numbers, for numpy or MATLAB.",
    "eigenfaces": "Build eigenfaces from a folder of faces.",
    "face": "Rebuild faces from a model, and recognise people.",
    "denoise": "Remove noise from images, movies and cubes.",
    "inpaint": "Fill in missing pixels.",
    "stack": "Split a movie into what its frames share, and the rest.",
    "table": "Find the patterns in a CSV table, and guess its empty cells.",
}


@click.group(
    cls=lazy_group(COMMANDS),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="svdimg", message="%(prog)s %(version)s")
def svdimg() -> None:
    """Apply the singular value decomposition (SVD) to images.

    The SVD writes a picture as a sum of layers, each with a weight: its singular value. The rank is
    how many layers are kept.

    \b
    Examples:
      svdimg compress photo.jpg --energy 0.9
      svdimg eigenfaces faces/
    """
    # Imported here, since --help needs neither numpy nor Pillow.
    from svdimg._shared.threads import take_over_blas
    from svdimg.io.formats.pillow import take_over_pillow_limits

    take_over_pillow_limits()
    take_over_blas()


def _prepare_process() -> None:
    """Set up signals, streams and libraries for a process that runs one command and exits."""
    die_at_once_on_interrupt()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Jupyter passes its own backend on to the commands that it starts, and importing matplotlib
    # fails where that backend is not installed. Figures here need none.
    os.environ.pop("MPLBACKEND", None)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", str(_LOG2_SPIN_CYCLES))
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    prepare_streams()


def main() -> None:
    """Run the command line in `sys.argv`, and exit with its status."""
    _prepare_process()
    arguments = expand_wildcards(sys.argv[1:]) if os.name == "nt" else None
    try:
        svdimg(arguments, prog_name="svdimg")
    except OSError as error:  # from printing, as to a full disk
        click.echo(f"svdimg: standard output: {cause_of(error)}", err=True)
        os._exit(1)  # a normal exit would try to flush stdout again
    finally:
        gc.freeze()  # there is no point in collecting garbage on the way out
