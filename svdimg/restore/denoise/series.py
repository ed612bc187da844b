"""Extracts the noise from one series of frames, such as one channel of a movie.

To extract it is to estimate the noise in every single value, which the caller then subtracts.
The scene that all frames share is denoised as a single image is, and the changes by local SVDs. A
short series gets one SVD, whose modes are all denoised as single images.
`frames` is float32 (T, H, W), in the scaled units of a `ValueScale`.
"""

import numpy as np
from scipy.ndimage import uniform_filter

from svdimg._shared.arrays import Array, evenly
from svdimg._shared.choices import Effort
from svdimg.image.noise.across_frames import distinct_frames, noise_across_frames
from svdimg.image.noise.stack_noise import StackNoise, estimate_stack_noise, masked_pixels
from svdimg.restore.denoise.tiles import Series, extract_tile_noise
from svdimg.restore.denoise.whitening import denoise_whitened

# With fewer frames a tile has too few rows to tell signal from noise.
MIN_FRAMES_FOR_TILES = 12
_FACTOR_WINDOW = 3  # pixels a side, since a patch has one level of noise
_SAMPLED_PIXELS = 4096
# Gains must explain this share of the frames' change beyond their noise, and this many variances.
_MIN_EXPLAINED_SHARE = 0.5
_MIN_EXPLAINED_VARIANCE = 0.1


def _extract_from_picture(whitened: Array, noise: StackNoise, effort: Effort) -> Array:
    """Estimate the noise in a picture (H, W) whose only noise is that of the pixels' factors."""
    planes = whitened[None].astype(np.float32)
    factors = uniform_filter(noise.pixel_factors, _FACTOR_WINDOW).astype(np.float32)
    clean = denoise_whitened(planes, factors, effort, is_correlated=False)
    return np.asarray(planes[0] - clean[0])


def _extract_by_modes(frames: Array, noise: StackNoise, effort: Effort) -> Array:
    """Estimate the noise in a few `frames`, by denoising each mode of their SVD as a picture."""
    levels = noise.frame_sigmas.astype(np.float32)[:, None, None]
    whitened = frames / levels
    rotation = np.linalg.eigh(np.cov(whitened.reshape(len(frames), -1), bias=True))[1]
    modes = np.tensordot(rotation.T.astype(np.float32), whitened, 1)
    in_modes = [_extract_from_picture(mode, noise, effort) for mode in modes]
    values = np.tensordot(rotation.astype(np.float32), in_modes, 1) * levels
    return np.asarray(values - values.mean(axis=(1, 2), keepdims=True))  # which keeps the light


def _scene_gains(frames: Array, noise: StackNoise) -> Array:
    """Return the factor (T) by which each frame shows the scene, as it bleaches or flickers.

    All are 1 unless that explains most of the change, or a local event would spread everywhere.
    """
    pixels = evenly(frames[0].size, _SAMPLED_PIXELS)
    sample = frames.reshape(len(frames), -1)[:, pixels].astype(np.float64)
    sample -= sample.mean(axis=1, keepdims=True)  # an offset does not fade with the scene
    contrast = noise.frame_weights @ sample
    if not contrast.any():
        return np.ones(len(frames))
    gains = sample @ contrast / (contrast @ contrast)
    change = np.mean(((sample - contrast) / noise.frame_sigmas[:, None]) ** 2)
    explained = np.mean(((gains - 1) / noise.frame_sigmas) ** 2) * np.mean(contrast**2)
    is_fading = explained > max(_MIN_EXPLAINED_SHARE * (change - 1), _MIN_EXPLAINED_VARIANCE)
    return np.asarray(gains) if is_fading else np.ones(len(frames))


def _extract_by_tiles(frames: Array, noise: StackNoise, effort: Effort) -> Array:
    """Estimate the noise in `frames`: in their scene as in a picture, and about it by tiles."""
    gains = _scene_gains(frames, noise)
    # These give the least noisy estimate of the scene. With gains of 1 it is the weighted mean.
    weights = noise.frame_weights * gains
    weights = (weights / (weights @ gains)).astype(np.float32)
    scene = np.tensordot(weights, frames, 1)
    values = extract_tile_noise(Series(frames, noise, scene, gains[:, None, None]), effort)
    sigma_of_scene = np.linalg.norm(weights * noise.frame_sigmas)
    in_scene = _extract_from_picture(scene / sigma_of_scene, noise, effort) * sigma_of_scene
    in_scene -= np.tensordot(weights, values, 1)  # which the tiles cannot have seen
    for frame_values, gain in zip(values, gains, strict=True):
        frame_values += gain * in_scene
    # A frame that caught fewer photons seems less noisy, and its weight would lose light.
    values -= values.mean(dtype=np.float64)
    return values


def _select(frames: Array, numbers: Array) -> Array:
    """Return the `frames` of these rising `numbers`, with no copy if that is all of them."""
    return frames if len(numbers) == len(frames) else frames[numbers]


def extract_noise(
    frames: Array, *, sigma: float | None, min_sigma: float, black: float, effort: Effort
) -> tuple[Array, StackNoise | None]:
    """Return the noise in each value of `frames` and its model, which is None if they have none.

    `sigma` is the standard deviation of white noise, or None to measure it. Less than `min_sigma`
    counts as none. `black` is the value of a pixel of zero.
    """
    # A repeated frame's noise would pass for signal, and a noiseless frame would rule the mean.
    distinct, originals = distinct_frames(frames)
    if sigma is None:
        levels, pixel_variances = noise_across_frames(_select(frames, distinct))
    else:
        levels = np.full(len(distinct), sigma)
        pixel_variances = np.ones(frames.shape[1:])  # which are then the pixels' factors too
    noisy = distinct[levels > min_sigma]
    if len(noisy) < 2:
        return np.zeros_like(frames), None
    noisy_frames = _select(frames, noisy)
    levels = levels[levels > min_sigma]
    if sigma is None:
        noise = estimate_stack_noise(noisy_frames, levels, pixel_variances, black)
    else:
        noise = StackNoise(levels, pixel_variances, masked_pixels(noisy_frames))
    if noise.sigma <= min_sigma:
        return np.zeros_like(frames), None

    extract = _extract_by_modes if len(noisy) < MIN_FRAMES_FOR_TILES else _extract_by_tiles
    values = extract(noisy_frames, noise, effort)
    values[:, noise.masked] = 0
    if len(noisy) == len(frames):
        return values, noise
    in_all = np.zeros_like(frames)
    in_all[noisy] = values
    return in_all[originals], noise
