"""Figures, previews and 8-bit outputs of an HDR picture show the picture."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image

import svdimg
from svdimg.image.metadata import Metadata
from tests.codec.looks import WINDOW, encoded, hdr_light, in_16_bits, linear, shown, temple, to_pq
from tests.helpers import load

# The photo's tones below the highlights, which tone mapping leaves alone.
MIDTONES = shown(hdr_light()).max(axis=2) < 220


def pictures_in(figure):
    """Return the pixels of each panel of `figure`."""
    return [np.asarray(axes.images[0].get_array()) for axes in figure.axes if axes.images]


def midtone_error(pixels):
    """Return the mean distance of the midtones of `pixels` from those of the 8-bit photo."""
    return np.abs(pixels[..., :3].astype(int) - temple())[MIDTONES].mean()


def test_a_montage_shows_hdr_floats_as_the_photo_that_they_are():
    original, full_rank = pictures_in(svdimg.plot_montage(hdr_light(), [256]))
    assert midtone_error(original) < 0.5
    assert midtone_error(full_rank) < 0.5
    assert original[WINDOW].max(axis=2).min() > 245


@pytest.mark.parametrize("scale", [1 / 100, 3000])
def test_hdr_floats_on_any_scale_are_exposed_for_their_midtones(scale):
    original, _ = pictures_in(svdimg.plot_montage(scale * hdr_light(), [1]))
    assert 90 < np.median(original) < 150


def test_floats_that_are_not_hdr_keep_their_tones(rng):
    spots = rng.normal(0, 1, (100, 200, 3))
    spots[WINDOW] += 500  # a measurement, whose background is only noise
    assert np.median(pictures_in(svdimg.plot_montage(spots, [1]))[0]) < 5
    assert midtone_error(pictures_in(svdimg.plot_montage(encoded(), [1]))[0]) < 0.5


def test_the_shadows_of_pq_and_linear_light_are_not_banded():
    forms = [
        (to_pq(linear(encoded())), Metadata(signal=bytes([9, 16, 0, 1]))),
        (linear(encoded()), Metadata(signal=bytes([1, 8, 0, 1]))),
    ]
    for values, metadata in forms:
        figure = svdimg.plot_montage(svdimg.Picture(in_16_bits(values), metadata), [1])
        assert midtone_error(pictures_in(figure)[0]) < 0.2


def test_ordinary_outputs_are_tone_mapped_and_measured_in_true_units(cli):
    tifffile.imwrite("hdr.tif", hdr_light().astype("f4"), photometric="rgb")
    cli("compress hdr.tif")
    assert "tone-mapped" in cli("decompress hdr.svd -o shown.bmp").stderr
    assert midtone_error(load("shown.bmp")) < 6
    # The highlights are squeezed into a few of the 16 bits, and still come back within 1%.
    assert cli("compress hdr.tif --max-error 0.7 -o deep.png --json").record["max_error"] <= 0.7
    preview = svdimg.compress("hdr.tif")._repr_png_()
    assert midtone_error(np.asarray(Image.open(io.BytesIO(preview)))) < 6


def test_a_comparison_of_hdr_is_fair_to_the_8_bit_formats(cli):
    tifffile.imwrite("hdr.tif", hdr_light().astype("f4"), photometric="rgb")
    figures = cli("montage hdr.tif --compare --json").record["compare"]
    assert figures["svdimg"]["psnr"] == pytest.approx(figures["webp"]["psnr"], abs=3)
