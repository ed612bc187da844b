"""One quality has one look in every type, and the file gives back the picture's own units."""

import struct

import imagecodecs
import numpy as np
import pytest

import svdimg
from svdimg.image.metadata import Metadata
from tests import fuzz
from tests.codec import reference_decoder
from tests.codec.looks import (
    WINDOW,
    encoded,
    from_pq,
    hdr_light,
    in_16_bits,
    linear,
    score,
    shown,
    temple,
    to_pq,
)
from tests.codec.round_trip import round_trip

LINEAR_GAMMA = Metadata(gamma=struct.pack(">I", 100_000))
PQ = Metadata(signal=bytes([9, 16, 0, 1]))
HLG = Metadata(signal=bytes([1, 18, 0, 1]))


def linear_profile():
    """Return the metadata of an ICC profile with sRGB's primaries and no gamma."""
    primaries = [0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1]
    white = [0.3127, 0.329, 1]
    return Metadata(imagecodecs.cms_profile("rgb", whitepoint=white, primaries=primaries, gamma=1))


def to_hlg(light):
    """Return `light` as HLG scene light, with white at about three quarters of the scale."""
    scene = light / 4
    highlights = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), highlights)


def from_hlg(values):
    """Undo `to_hlg`."""
    highlights = (np.exp((values - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 4 * np.where(values <= 0.5, values**2 / 3, highlights)


def deep_pictures():
    """Return the photo in many forms, each with the function that gives its light."""
    light = linear(encoded())
    return {
        "16 bits": (in_16_bits(encoded()), Metadata(), lambda v: linear(v / 65535)),
        "12 bits": (in_16_bits(encoded()) >> 4, Metadata(), lambda v: linear(v / 4095)),
        "floats": (encoded().astype("f4"), Metadata(), linear),
        "floats to 255": (255 * encoded(), Metadata(), lambda v: linear(v / 255)),
        "gamma 1": (in_16_bits(light), LINEAR_GAMMA, lambda v: v / 65535),
        "linear profile": (in_16_bits(light), linear_profile(), lambda v: v / 65535),
        "untagged linear": (in_16_bits(light), Metadata(), lambda v: v / 65535),
        "linear floats": (light.astype("f2"), Metadata(), lambda v: v),
        "PQ": (in_16_bits(to_pq(light)), PQ, lambda v: from_pq(v / 65535)),
        "HLG": (in_16_bits(to_hlg(light)), HLG, lambda v: from_hlg(v / 65535)),
    }


def errors_by_tone(pixels):
    """Return the RMS errors of 8-bit `pixels` in the photo's shadows, and in the rest of it."""
    errors = pixels - temple().astype(float)
    is_shadow = temple().mean(axis=2) < 50
    return np.sqrt([np.mean(errors[part] ** 2) for part in (is_shadow, ~is_shadow)])


@pytest.mark.parametrize("form", deep_pictures())
def test_the_default_has_the_errors_and_about_the_bytes_of_8_bits(form):
    pixels, metadata, light_of = deep_pictures()[form]
    in_8_bits = svdimg.compress(temple())
    data = svdimg.compress(svdimg.Picture(pixels, metadata)).data
    decoded = svdimg.decompress(data)
    assert decoded.dtype == pixels.dtype
    errors = errors_by_tone(shown(light_of(decoded.astype(float))))
    assert np.all(errors < 1.2 * errors_by_tone(in_8_bits.pixels))
    assert len(data) < 1.7 * len(in_8_bits.data)


@pytest.mark.parametrize("form", ["16 bits", "gamma 1", "linear floats", "PQ"])
def test_the_specification_decodes_a_curve(form):
    pixels, metadata, _ = deep_pictures()[form]
    data = svdimg.compress(svdimg.Picture(pixels[100:140, 100:150], metadata), layout="patch").data
    decoded = svdimg.decompress(data)
    assert np.allclose(reference_decoder.decode(data), decoded, 1e-3, 5e-4 * pixels.max())


def test_a_dark_8_bit_photo_in_a_wider_type_is_coded_as_it_was():
    dark = temple() // 3
    byte_count = len(svdimg.compress(dark).data)
    for wider in (dark * np.uint16(257), dark / 255, dark.astype("f4")):
        assert len(svdimg.compress(wider).data) == pytest.approx(byte_count, rel=0.03)


def test_hdr_looks_right_within_three_stops_and_keeps_its_highlights():
    light = hdr_light()
    decoded = round_trip(light.astype("f4"), quality=75).pixels
    for exposure in (1 / 8, 1, 8):
        assert score(shown(exposure * light), shown(exposure * decoded)) > 75
    assert np.mean(np.abs(decoded[WINDOW] / light[WINDOW] - 1)) < 0.04


def test_pq_with_highlights_stands_three_stops_of_brightening():
    light = hdr_light()
    result = svdimg.compress(svdimg.Picture(in_16_bits(to_pq(light)), PQ))
    assert result.picture.metadata.signal == PQ.signal
    assert score(shown(8 * light), shown(8 * from_pq(result.pixels / 65535))) > 72


@pytest.mark.parametrize("scale", [1 / 8, 8, 1e5])
def test_the_scale_of_hdr_floats_hardly_matters(scale):
    light = hdr_light().astype("f4")
    plain = svdimg.compress(light)
    scaled = svdimg.compress(light * scale)
    assert len(scaled.data) == pytest.approx(len(plain.data), rel=0.05)
    errors = errors_by_tone(shown(scaled.pixels / scale))
    assert errors == pytest.approx(errors_by_tone(shown(plain.pixels)), rel=0.1)


def test_a_bright_sky_that_fills_most_of_the_picture_leaves_the_ground_its_detail():
    light = linear(encoded())
    light[:170] = 50 * (0.5 + light[:170])
    errors = shown(svdimg.compress(light).pixels) - temple().astype(float)
    errors_in_8_bits = svdimg.compress(temple()).pixels - temple().astype(float)
    assert errors[180:].std() < 1.2 * errors_in_8_bits[180:].std()


def test_a_small_sun_is_coded_and_not_stored_value_by_value():
    light = linear(encoded()).astype("f4")
    light[8:12, 8:12] = 3e4
    result = round_trip(light, max_size=6000)
    assert 0.97 * 6000 <= len(result.data) <= 6000
    assert 0 < np.abs(result.pixels[8:12, 8:12] / 3e4 - 1).mean() < 0.5
    assert np.abs(shown(result.pixels) - temple().astype(int)).mean() < 9


def test_odd_values_in_hdr_come_back():
    light = hdr_light().astype("f4")
    light[50:60, 50:60, 0] = -0.05  # outside the gamut
    light[70, 70] = (np.nan, 1e30, -1e9)
    decoded = round_trip(light, quality=75).pixels
    assert np.array_equal(decoded[70, 70], light[70, 70], equal_nan=True)
    assert np.median(decoded[50:60, 50:60, 0]) == pytest.approx(-0.05, abs=0.02)


@pytest.mark.parametrize("scale", [1e-3, 1e-70])
def test_a_tagged_picture_that_shows_as_black_is_not_erased(scale):
    dim = svdimg.Picture(scale * encoded()[:80, :80], LINEAR_GAMMA)
    assert svdimg.psnr(dim, svdimg.decompress(svdimg.compress(dim).data)) > 25


def test_a_psnr_of_hdr_is_that_of_its_true_values():
    assert 50 <= round_trip(hdr_light().astype("f4"), psnr=50).psnr <= 50.15


def test_bands_on_an_offset_are_measurements_with_one_error_for_all():
    kelvins = (280 + 20 * encoded()).astype("f4")
    errors = (round_trip(kelvins, quality=75).pixels - kelvins).std(axis=(0, 1))
    assert errors.max() < 1.2 * errors.min()


def test_the_quality_of_an_hdr_stack_is_not_set_by_its_highlights():
    light = hdr_light()
    frames = np.stack([light, light[:, ::-1]]).astype("f4")
    assert score(shown(light), shown(svdimg.compress(frames, quality=75).pixels[0])) > 72


def test_a_damaged_curve_gives_a_picture_or_a_clear_error():
    data = svdimg.compress(hdr_light()[:40, :56].astype("f4")).data
    causes = set()
    for at in range(50, 130):
        try:
            svdimg.decompress(fuzz.sealed(data[:at] + b"\xff\xff" + data[at + 2 : -4]))
        except svdimg.SvdimgError as error:
            causes.add(str(error))
    assert "damaged .svd file: its curve is out of range" in causes
