"""The orthonormal DCT-II along the last axis, by Makhoul's method on numpy's FFT.

Importing SciPy's would take longer than coding a small photo does.
"""

import numpy as np

from svdimg._shared.arrays import Array


def _plan(length: int, dtype: np.dtype) -> tuple[Array, Array]:
    """The order in which the FFT takes the samples, and the twist that follows it."""
    order = np.r_[0:length:2, length - 1 - length % 2 : 0 : -2]
    twist = np.exp(-0.5j * np.pi / length * np.arange(length // 2 + 1)) * np.sqrt(2 / length)
    twist[0] /= np.sqrt(2)
    return order, twist.astype(np.result_type(dtype, np.complex64))


def dct(samples: Array) -> Array:
    length = samples.shape[-1]
    order, twist = _plan(length, samples.dtype)
    half = np.fft.rfft(samples.take(order, axis=-1)) * twist
    return np.concatenate([half.real, -half.imag[..., (length - 1) // 2 : 0 : -1]], axis=-1)


def inverse_dct(spectra: Array) -> Array:
    length = spectra.shape[-1]
    order, twist = _plan(length, spectra.dtype)
    half = spectra[..., : len(twist)].astype(twist.dtype)
    half.imag[..., 1:] = -spectra[..., : length - len(twist) : -1]
    samples: Array = np.fft.irfft(half / twist, length).take(np.argsort(order), axis=-1)
    return samples
