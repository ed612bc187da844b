"""Inpainting, and what masks mean."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy.interpolate import griddata

import svdimg
from svdimg.restore.inpaint import fill
from svdimg.restore.inpaint.masks import read_mask
from tests.helpers import load, plain_psnr, random_image, save, seen_values


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_it_beats_interpolation(camera, rng, share):
    clean = camera[110:190, 230:310]
    missing = rng.random(clean.shape) < share
    inner = np.s_[5:-5, 5:-5]
    linear = griddata(np.argwhere(~missing), clean[~missing], tuple(np.indices(clean.shape)))
    filled = svdimg.inpaint(clean * ~missing, missing)
    assert plain_psnr(clean[inner], filled[inner]) > plain_psnr(clean[inner], linear[inner]) + 1


@pytest.mark.parametrize("seed", range(8))
def test_known_pixels_are_unchanged_and_hidden_ones_unread(seed):
    rng = np.random.default_rng(seed)
    image = random_image(rng, longest=[5, 30][seed % 2])
    missing = rng.random(image.shape[:2]) < rng.choice([0.1, 0.9])
    missing[0, 0] = False
    filled = svdimg.inpaint(image, missing)
    other = image.copy()
    np.atleast_3d(other)[missing, 0] ^= 0x55
    known = seen_values(image) & ~missing.reshape(*missing.shape, *[1] * (image.ndim - 2))
    assert np.array_equal(filled[known], image[known])
    assert np.array_equal(filled, svdimg.inpaint(other, missing))


def test_a_large_hole_in_a_slope_is_filled_smoothly():
    slope = np.add.outer(np.arange(100), np.arange(100)).astype(np.uint8)
    assert plain_psnr(slope, svdimg.inpaint(slope, np.pad(np.ones((60, 60)), 20))) > 38


def test_only_the_surroundings_of_the_mask_are_worked_on(camera, monkeypatch):
    areas = []
    low_rank_fill = fill.low_rank_fill

    def record_area(planes, missing, gray_level):
        areas.append(missing.size)
        return low_rank_fill(planes, missing, gray_level)

    monkeypatch.setattr(fill, "low_rank_fill", record_area)
    missing = np.zeros(camera.shape, bool)
    missing[[3, 500], [500, 3]] = True
    svdimg.inpaint(camera, missing)
    assert 0 < sum(areas) < camera.size / 30


def test_the_command_takes_a_mask_or_transparency(cli):
    clean = load("photo.jpg")
    mask = np.zeros(clean.shape[:2], np.uint8)
    mask[50:53, 40:90] = 255
    save("mask.png", mask)
    save("strokes.png", np.dstack([np.full_like(clean, 255), mask]))
    save("holes.png", np.dstack([clean * (mask == 0)[..., None], 255 - mask]))
    assert cli("inpaint photo.jpg --mask mask.png --json").record["filled"] == 150
    cli("inpaint photo.jpg --mask strokes.png -o same.png")
    cli("inpaint holes.png")
    cli("inpaint holes.png --mask mask.png -o both.png")
    assert np.array_equal(load("both.png"), load("holes.inpainted.png"))
    filled = load("photo.inpainted.png")
    assert plain_psnr(clean[50:53, 40:90], filled[50:53, 40:90]) > 30
    assert np.array_equal(load("same.png"), filled)
    assert np.array_equal(load("holes.inpainted.png"), np.dstack([filled, np.full_like(mask, 255)]))


@pytest.mark.parametrize(
    "kind", ["soft", "ones", "deep ones", "red", "gray ground", "red layer", "black layer", "faint"]
)
def test_paint_of_any_colour_counts_with_its_soft_edge(here, kind):
    text = Image.new("L", (160, 120))
    ImageDraw.Draw(text).text((10, 40), "sample 2031", 255, ImageFont.load_default(24))
    soft = np.asarray(text)
    hard = soft > 0
    zero = np.zeros_like(soft)
    masks = {
        "soft": soft,
        "ones": hard.astype("u1"),
        "deep ones": hard.astype("u2"),
        "red": np.dstack([soft, zero, zero]),
        "gray ground": np.where(hard, np.maximum(soft, 17), 16).astype("u1"),
        "red layer": np.dstack([zero + 200, zero, zero, soft]),
        "black layer": np.dstack([zero, soft]),
        "faint": np.dstack([zero + 255, hard * np.uint8(90)]),
    }
    save("mask.png", masks[kind])
    assert np.array_equal(read_mask("mask.png"), hard)


@pytest.mark.parametrize("is_layer", [False, True])
@pytest.mark.parametrize("second", [(34, 177, 76), (100, 0, 0)])
def test_strokes_of_two_colours_are_both_paint(is_layer, second):
    mask = np.zeros((100, 100, 4), np.uint8)
    mask[10:13] = (237, 28, 36, 255)
    mask[50:53] = (*second, 255)
    assert np.array_equal(read_mask(mask if is_layer else mask[..., :3]), mask[..., 3] > 0)


def test_the_ripples_in_a_jpeg_mask_are_black(cli):
    mask = np.zeros((120, 160), np.uint8)
    mask[51:54, 43:93] = 255
    Image.fromarray(mask).save("mask.jpg", quality=60)
    assert np.count_nonzero(load("mask.jpg")) > 200
    assert cli("inpaint photo.jpg --mask mask.jpg --json").record["filled"] == 150
    Image.fromarray(mask // 20).save("mask.jpg")
    assert "nothing in the mask" in cli("inpaint photo.jpg -f --mask mask.jpg", status=1).stderr


@pytest.mark.parametrize(
    ("shape", "value", "cause"),
    [
        ((9, 7), 0, "7x9"),
        ((120, 160), 255, "every pixel"),
        ((120, 160), 1, "every pixel"),
        ((120, 160), 140, "not black and white"),
    ],
)
def test_bad_masks(cli, shape, value, cause):
    save("mask.png", np.full(shape, value, np.uint8))
    assert cause in cli("inpaint photo.jpg --mask mask.png", status=1).stderr
    assert "--mask" in cli("inpaint photo.jpg", status=1).stderr
    assert "is an input" in cli("inpaint photo.jpg --mask mask.png -fo mask.png", status=1).stderr


@pytest.mark.parametrize("kind", ["photo", "page", "black"])
def test_a_mask_that_was_erased_means_its_holes(small, kind):
    holes = np.zeros(small.shape[:2], bool)
    holes[10:13, 5:40] = True
    shown = {
        "photo": small,
        "page": (small[..., :1] % 9 > 0) * np.uint8([255] * 3),
        "black": small * 0,
    }[kind]
    erased = np.dstack([shown, 255 * ~holes]).astype("u1")
    assert np.array_equal(svdimg.inpaint(small, erased), svdimg.inpaint(small, holes))


def test_a_cut_outs_rim_keeps_its_colour_and_stays_opaque():
    y, x = np.indices((64, 64)) - 32
    disc = np.hypot(x, y) < 25
    cutout = (disc[..., None] * np.array([230, 200, 160, 255])).astype("u1")
    damaged = cutout.copy()
    stripe = disc & (abs(y) < 4)
    damaged[stripe, :3] = 0, 0, 255
    assert np.array_equal(svdimg.inpaint(damaged, stripe)[disc], cutout[disc])
