"""What was erased with alpha must not come back, even where an exact copy is the smallest file."""

import io

import numpy as np
import pytest
from PIL import Image

import svdimg

ERASED = np.s_[..., 32:, :3]


@pytest.fixture
def frames():
    """Four frames of a drawing, whose transparent right half still holds a coloured square."""
    pixels = np.full((4, 64, 64, 4), 255, np.uint8)
    for number, frame in enumerate(pixels):
        frame[number::5, :30, :2] = 0
    pixels[..., 32:, 3] = 0
    pixels[:, 20:30, 40:50, :3] = (11, 22, 33)
    return pixels


def save_animation(name, frames, **options):
    first, *others = map(Image.fromarray, frames)
    first.save(name, save_all=True, append_images=others, **options)


@pytest.mark.parametrize("target", [{}, {"psnr": 80}, {"max_size": 50_000}, {"rank": 3}], ids=str)
def test_an_exact_group_of_a_stack_hides_nothing(frames, target):
    back = svdimg.decompress(svdimg.compress(frames, **target).data)
    assert np.array_equal(back[..., :32, :], frames[..., :32, :])
    assert np.ptp(back[ERASED]) == 0


def test_a_stack_whose_every_value_is_corrected_hides_nothing(rng):
    movie = np.full((40, 32, 32, 2), 255, np.uint8)
    movie[..., 0] = 128 + 100 * rng.uniform(-1, 1, (40, 1, 1)) * rng.uniform(-1, 1, (32, 32))
    movie[:, :4, :4, 1] = 0
    back = svdimg.decompress(svdimg.compress(movie, psnr=80, axis=0).data)
    assert np.array_equal(back[:, 4:], movie[:, 4:])
    assert not back[:, :4, :4].any()


def test_lossless_keeps_what_a_stack_hides(frames):
    assert np.array_equal(svdimg.decompress(svdimg.compress(frames, lossless=True).data), frames)


@pytest.mark.usefixtures("here")
def test_an_animation_that_hides_something_is_not_kept_as_it_is(frames):
    save_animation("a.png", frames)
    back = svdimg.decompress(svdimg.compress("a.png", max_size=50_000).data)
    assert np.ptp(back[ERASED]) == 0


@pytest.mark.usefixtures("here")
def test_a_transparent_gif_is_kept_as_it_is(frames):
    save_animation("a.gif", frames, disposal=2)
    assert svdimg.compress("a.gif", max_size=50_000).layout == "original"


@pytest.mark.usefixtures("here")
def test_a_webp_that_hides_something_is_not_sent_as_it_is(frames):
    Image.fromarray(frames[0]).save("a.webp", lossless=True, exact=True)
    data = svdimg.compress("a.webp", max_size=50_000, file_format="webp").data
    assert np.asarray(Image.open(io.BytesIO(data)))[20:30, 40:50, 2].min() != 33


def test_photon_counts_that_are_kept_exactly_hide_nothing(rng):
    counts = rng.poisson(1, (64, 64, 2)).astype("u2")
    counts[:, :32, 1] = 65535
    counts[:, 32:, 1] = 0
    counts[20:30, 40:50, 0] = 999
    back = svdimg.decompress(svdimg.compress(counts).data)
    assert np.array_equal(back[:, :32], counts[:, :32])
    assert back[:, 32:, 0].max() < 20
