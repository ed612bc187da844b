"""Descriptions of the parameters that many public functions share."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = {
    "{image}": """\
image : path, Pillow image, Picture or array
    (H, W), or (H, W, C) for gray with alpha, RGB and RGBA; integers or floats, on any scale.
    NaN and masked values are missing.""",
    "{axis}": """\
axis : int, optional
    The axis of the frames or bands in an array or a ``.npy`` file. By default the first.""",
    "{decoding}": """\
data : bytes, Compressed or path
    The file, or its path.
rank : int, optional
    Decode only the first terms of a file in the whole layout.
frames : int or (int, int), optional
    Decode only this frame of a stack, or those from the first to the last. They count from 1.""",
    "{gray}": """\
gray : bool
    Convert to gray first.""",
    "{metadata}": """\
metadata : {"safe", "all", "none"}
    "safe" keeps the date, camera, creator and copyright, but no location or serial number.""",
    "{faces}": """\
faces : folder, result of `read_faces`, list of images, or array (N, H, W)
    Photos or cropped faces, of any type and scale.""",
    "{reading}": """\
{cropping}
person_level : int, optional
    Which level of a folder's subfolders names the person, from 1 at the top.""",
    "{cropping}": """\
size : (int, int), optional
    The width and height of each face. By default the commonest, up to 512 a side, or 92x112 for
    faces that are cut out of photos.
detect : {"auto", "always", "never"}
    Whether to cut the main face out of each picture. "auto" cuts photos, and leaves cropped
    faces and pictures of other things whole.""",
    "{all_faces}": """\
all_faces : bool
    Take every face in each photo, from left to right. A single photo will then do for a set.""",
    "{method}": """\
features : {"gradients", "pixels"}
    "pixels" is textbook eigenface matching, which is much less accurate.
rank : int, optional
    Compare faces by this many components. By default all: up to 2,000, or 300 for "pixels".""",
    "{title}": """\
title : str, optional
    In place of the figure's own title. An empty string removes it.""",
    "{ax}": """\
ax : matplotlib.axes.Axes, optional
    Draw in these axes, and not in a new figure.""",
    "{series}": """\
ranks : sequence of int, optional
    Without them the series ends at the rank of the rule, or near 90% of the energy.
show : {"ranks", "error", "layers"}
    The approximations, what each leaves out, or single rank-1 terms: by default the first 8.""",
    "{rule}": """\
rank : int, optional
    Keep this many singular values. Give at most one of the four rules.
energy : float, optional
    Keep the fewest whose sum reaches this share of the sum of all, such as 0.9.
variance : float, optional
    The same for their squares.
threshold : bool, optional
    Keep those above the optimal hard threshold (Gavish and Donoho, 2014).
noise : float, optional
    With `threshold`: the noise's standard deviation, in the values' own units.""",
}


def with_shared_parameters(function: Function) -> Function:
    """Replace each marker in the function's docstring, such as `{image}`, by its description."""
    text = inspect.cleandoc(function.__doc__ or "")
    for marker, description in _SHARED.items():
        text = text.replace(marker, description)
    function.__doc__ = text
    return function
