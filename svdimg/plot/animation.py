"""Animations of an image through rising ranks, and of a morph between two faces."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from svdimg._shared.arrays import Array
from svdimg._shared.choices import AnimationFormat, Show, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.threads import map_threads
from svdimg.image.picture import Picture
from svdimg.image.resize import fitted, preview
from svdimg.inputs import ImageLike
from svdimg.io.formats.animation import captioned, encode_animation
from svdimg.io.results import Animation
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.plot.grid import Panel
from svdimg.plot.montage import DEFAULT_FRAME_COUNT, DEFAULT_SHOW, Montage, compute_montage

if TYPE_CHECKING:
    from svdimg.faces.model import Morph

DEFAULT_FORMAT: AnimationFormat = "gif"

# How long frames are shown, in milliseconds.
_RANK_FRAME_TIME = 500  # with more frames than the default, they go faster
_MIN_RANK_FRAME_TIME = 80
_LAST_RANK_TIME = 1800
_MORPH_TIME = 1600  # from one face to the other
_MIN_MORPH_FRAME_TIME = 40
_MORPH_PAUSE = 700  # at each of the two faces

_MIN_MORPH_SIDE = 336  # in pixels, of the longer side


@with_shared_parameters
def animate(
    image: ImageLike,
    ranks: Sequence[int] = (),
    *,
    show: Show = DEFAULT_SHOW,
    file_format: AnimationFormat = DEFAULT_FORMAT,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
) -> Animation:
    """Animate an image through rising ranks, as ``svdimg montage -o a.gif`` does.

    Parameters
    ----------
    {image}
    {series}
    file_format : {"gif", "webp"}
    {rule}
    {gray}

    Returns
    -------
    Animation
        With ``data``, ``ranks`` and ``save(path)``. Jupyter plays it.

    Examples
    --------
    >>> svdimg.animate("camera.png", range(1, 6)).save("ranks.gif")
    """
    check_choice("file_format", file_format, AnimationFormat)
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    montage = compute_montage(image, ranks, rule, show=show, gray=gray, for_animation=True)
    return animate_montage(montage, file_format)


def animate_montage(montage: Montage, file_format: str) -> Animation:
    """Encode the panels of `montage` as the frames of a "gif" or a "webp" that plays in a loop."""
    frames = map_threads(_captioned_frame, montage.panels, "drawing")
    # Times are in milliseconds. More frames than the default go faster, to take as long in all.
    frame_time = _RANK_FRAME_TIME * min(DEFAULT_FRAME_COUNT / len(frames), 1)
    frame_time = round(max(frame_time, _MIN_RANK_FRAME_TIME), -1)  # GIF counts in hundredths
    times = [int(frame_time)] * (len(frames) - 1) + [_LAST_RANK_TIME]
    data = encode_animation(frames, times, file_format)
    return Animation(data, file_format, montage.notices, montage.ranks)


def _captioned_frame(panel: Panel) -> Array:
    """Return the pixels of `panel` with its caption written below them."""
    return captioned(panel.pixels, panel.heading, ", ".join(panel.details))


def animate_morph(morph: Morph, *, file_format: AnimationFormat = DEFAULT_FORMAT) -> Animation:
    """Animate a morph there and back, as ``svdimg face morph -o a.gif`` does.

    Parameters
    ----------
    morph : Morph
        From ``FaceModel.morph``. About 25 steps play smoothly.
    file_format : {"gif", "webp"}

    Returns
    -------
    Animation
        With ``data`` and ``save(path)``. Jupyter plays it.

    Examples
    --------
    >>> morph = svdimg.eigenfaces("faces").morph("faces/s5/1.png", "faces/s6/1.png", 25)
    >>> svdimg.animate_morph(morph).save("morph.gif")
    """
    check_choice("file_format", file_format, AnimationFormat)
    faces = morph_previews(morph)
    height, width = faces[0].shape
    zoom = max(_MIN_MORPH_SIDE / max(height, width), 1)
    size = (round(width * zoom), round(height * zoom))
    forwards = [fitted(face, size) for face in faces]
    backwards = forwards[-2:0:-1]  # without the two ends, which would be shown twice

    frame_time = max(_MORPH_TIME // len(faces), _MIN_MORPH_FRAME_TIME)
    times_one_way = [_MORPH_PAUSE] + [frame_time] * (len(faces) - 2)
    data = encode_animation(forwards + backwards, times_one_way * 2, file_format)
    return Animation(data, file_format, morph.notices, [morph.rank])


def morph_previews(morph: Morph) -> list[Array]:
    """Return the faces of `morph` as 8-bit pictures, all on one scale."""
    return [preview(Picture(face), morph.picture) for face in morph.picture.pixels]
