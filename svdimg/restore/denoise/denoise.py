"""`denoise`, which measures the noise of an image or a stack and removes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from svdimg._shared.choices import DEFAULT_EFFORT, Effort, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.inputs import DEFAULT_METADATA, ImageLike
from svdimg.linalg.rules import check_noise
from svdimg.restore.denoise.result import Denoised
from svdimg.restore.denoise.single import denoise_image
from svdimg.restore.denoise.stack import denoise_stack
from svdimg.stack_inputs import open_image_or_stack


@with_shared_parameters
def denoise(
    image: ImageLike | Sequence[ImageLike],
    *,
    noise: float | None = None,
    effort: Effort = DEFAULT_EFFORT,
    stack: bool = False,
    axis: int | None = None,
) -> Denoised:
    """Measure the noise of an image, a movie or a cube, and remove it.

    An image is denoised by the low rank of groups of similar patches, once its hot, dead and
    salt-and-pepper pixels are filled in. A stack is denoised by the low rank of its tiles.

    Parameters
    ----------
    image : path, array, Pillow image, result, or a folder or list of frames
        One image of any type and scale, or any stack that `stack` takes.
    noise : float, optional
        Take it to be white noise of this standard deviation, in the image's own units.
    effort : {"normal", "high"}
        "high" gains about 0.1 dB, and takes up to five times as long.
    stack : bool
        Take as a stack what could be one image: an array (N, H, 3), an animated Pillow image, or a
        HEIC of several images.
    {axis}

    Returns
    -------
    Denoised
        With ``pixels`` in the input's own shape and type, ``noise`` and ``kind``. Counts of a few
        photons come back as floats.

    Examples
    --------
    >>> grainy = np.random.default_rng(0).normal(300, 2, (64, 64))
    >>> clean = svdimg.denoise(grainy)
    >>> round(clean.noise), bool(clean.pixels.std() < 0.5)
    (2, True)
    """
    check_noise(noise)
    check_choice("effort", effort, Effort)
    with open_image_or_stack(
        image, DEFAULT_METADATA, as_stack=stack, axis=axis, takes_video=True
    ) as source:
        if source.stack is None:
            result = denoise_image(source.picture, noise, effort)
        else:
            result = denoise_stack(source.stack, noise, effort)
    # A noise that was given is reported exactly, without the rounding errors of scaling it.
    return replace(result, noise=noise) if noise else result
