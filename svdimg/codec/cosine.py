"""The orthonormal DCT-II along the last axis, by Makhoul's method on numpy's FFT.

The samples are reordered, the even ones first and then the odd ones backwards. The real FFT of
that, times a twiddle factor, holds the lower half of the DCT in its real part and the upper half
in its imaginary part. Importing SciPy's DCT would take longer than coding a small photo does.
"""

import numpy as np

from svdimg._shared.arrays import Array


def _sample_order(length: int) -> Array:
    """Return the indices below `length`: the even ones rising, then the odd ones falling."""
    indices = np.arange(length)
    return np.concatenate([indices[::2], indices[1::2][::-1]])


def _twiddle_factors(length: int, dtype: np.dtype) -> Array:
    """Return what turns each bin of the real FFT into orthonormal DCT coefficients."""
    bins = np.arange(length // 2 + 1)
    factors: Array = np.exp(-0.5j * np.pi / length * bins) * np.sqrt(2 / length)
    factors[0] /= np.sqrt(2)
    return factors.astype(np.result_type(dtype, np.complex64))


def dct(samples: Array) -> Array:
    """Return the orthonormal DCT-II of `samples` along their last axis, in their precision."""
    length = samples.shape[-1]
    twiddles = _twiddle_factors(length, samples.dtype)
    bins = np.fft.rfft(samples.take(_sample_order(length), axis=-1)) * twiddles
    return np.concatenate([bins.real, -bins.imag[..., (length - 1) // 2 : 0 : -1]], axis=-1)


def inverse_dct(coefficients: Array) -> Array:
    """Return the samples whose orthonormal DCT-II along the last axis is `coefficients`."""
    length = coefficients.shape[-1]
    twiddles = _twiddle_factors(length, coefficients.dtype)
    bins = coefficients[..., : len(twiddles)].astype(twiddles.dtype)
    bins.imag[..., 1:] = -coefficients[..., : length - len(twiddles) : -1]
    natural_order = np.argsort(_sample_order(length))
    samples: Array = np.fft.irfft(bins / twiddles, length).take(natural_order, axis=-1)
    return samples
