"""The `svdimg` command."""

import gc
import logging
import os
import sys

import click

from svdimg import __version__
from svdimg.cli.groups import lazy_group
from svdimg.cli.runner.signals import die_at_once_on_interrupt
from svdimg.cli.shell import expanded, prepare_streams
from svdimg.errors import cause_of

COMMANDS = {
    "compress": "Compress images into .svd files, or save their rank-r pictures.",
    "decompress": "Turn .svd files back into images.",
    "info": "Say what a .svd file, a model or a gallery holds.",
    "montage": "Draw an image at rising ranks.",
    "spectrum": "Plot an image's singular values.",
    "factors": "Write U, S and Vt as numbers, for numpy or MATLAB.",
    "eigenfaces": "Build eigenfaces from a folder of faces.",
    "face": "Rebuild faces from a model, and recognise people.",
    "denoise": "Remove noise from images.",
    "inpaint": "Fill in missing pixels.",
    "stack": "Split a stack of frames into a low-rank part and the rest.",
    "table": "PCA, missing values and recommendations on CSV tables.",
}


@click.group(
    cls=lazy_group(COMMANDS),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="svdimg", message="%(prog)s %(version)s")
def svdimg() -> None:
    """The singular value decomposition, applied to images.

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


def main() -> None:
    die_at_once_on_interrupt()
    # Importing makes many objects and no garbage, and collecting would be a tenth of a short run.
    gc.set_threshold(50_000)
    # Jupyter passes its own backend on to the commands that it starts, and importing matplotlib
    # fails where that backend is not installed. Figures here need none.
    os.environ.pop("MPLBACKEND", None)
    # OpenBLAS's idle threads then spin for 2^20 cycles, and not for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    prepare_streams()
    try:
        svdimg(expanded(sys.argv[1:]) if os.name == "nt" else None, prog_name="svdimg")
    except OSError as error:  # from printing, as to a full disk
        click.echo(f"svdimg: standard output: {cause_of(error)}", err=True)
        os._exit(1)  # a normal exit would try to flush stdout again
    finally:
        gc.freeze()  # nor is there any point in collecting on the way out
