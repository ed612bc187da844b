"""A differentiable model of the patch layout's perceptual style, without its post-filter.

A level is kept with a probability, rounding is noise, and the bits are those that the context model
expects. The model's parameters are what eye-steps.npz holds: the quantisation matrix, the networks
for adaptive quantisation, and the kernels for AC prediction.

Pictures are batches of square crops (N, 3, H, H) in XYB, and bands are (N, 3, 64, H / 8, H / 8).
"""

import math
from functools import cache

import numpy as np
import torch
from context_model import ContextModel, code_lengths
from torch import Tensor, nn
from torch.nn import functional

from svdimg.codec.patch.adaptation import (
    BAND_GROUPS,
    LOG_GAIN_LIMITS,
    LOG_LAMBDA_LIMITS,
    PREDICTED_BANDS,
    dc_with_halo,
    energy_features,
    masking_features,
)
from svdimg.codec.patch.analysis import GROUP_MEMBERSHIP
from svdimg.codec.patch.contexts import CONTEXT_POWER, CONTEXT_SCALE, MAX_MAGNITUDE, dc_contexts
from svdimg.codec.patch.quantise import MAX_ROUNDING_BIAS, RDO_LAMBDA
from svdimg.codec.patch.style import COARSE, FINE, FLAT, MAX_PLANES
from svdimg.codec.patch.tiles import Tile
from svdimg.codec.patch.transform import (
    AC_BANDS,
    BAND_ORDER,
    BANDS,
    INVERSE_OVERLAP_FILTER,
    PATCH_SIDE,
    ROTATION_ENTRIES,
    LappedTransform,
)

MASKING_FEATURES = 9
HIDDEN_UNITS = 16
INITIAL_LOG_LAMBDA_SCALE = -0.7
STEP_DIVISOR = 64  # the quantisation matrix is saved as whole multiples of 1 over this
# These slow down how fast training moves a single band's step, and a tap of a kernel.
BAND_OFFSET_SCALE = 0.3
KERNEL_SCALE = 0.1
SLOPE_RIDGE = 1e3  # on the least squares that predict chroma from luma

DEAD_ZONE_SHARPNESS = 9  # of the sigmoid that stands in for the dead zone's edge
TYPICAL_DEAD_ZONE = 0.66  # in steps; for context values, which are needed before the true one
ROUNDING_VARIANCE = 0.085  # in squared steps

# For each plane, the log of a band's step is a cubic in its frequency. These are the first guesses.
_FINE_CURVES = [[0.3, 1.2, -1.0, 0], [0.5, 0.6, -0.3, 0], [0.4, 0, 0, 0]]
_COARSE_CURVES = [[-1.0, 0.3, 0, 0], [0, 0, 0, 0], [-0.8, 0.7, 0, 0]]
_DOWN, _ALONG = np.divmod(BAND_ORDER, PATCH_SIDE)
_CENTRED_FREQUENCY = np.hypot(_DOWN, _ALONG) / (PATCH_SIDE - 1) - 0.4
_FREQUENCY_POWERS = torch.tensor(_CENTRED_FREQUENCY ** np.arange(4)[:, None]).float()
# An index that a band shares with its transpose, so that the two get one step.
_SYMMETRIC_INDEX = torch.tensor(np.maximum(_DOWN, _ALONG) * PATCH_SIDE + np.minimum(_DOWN, _ALONG))

_SYNTHESIS = torch.tensor(LappedTransform.from_rotations(np.zeros((2, ROTATION_ENTRIES))).synthesis)
_ANALYSIS = torch.linalg.inv(_SYNTHESIS).T
_GROUPS_TO_BANDS = torch.tensor(GROUP_MEMBERSHIP).T.contiguous()  # (63, groups)
_LOW_BANDS = slice(1, 1 + PREDICTED_BANDS)


@cache
def _overlap_matrices(length: int) -> tuple[Tensor, Tensor]:
    """Return the overlap filter for a whole line of `length` samples, and its inverse."""
    inverse = torch.eye(length)
    for edge in range(PATCH_SIDE, length, PATCH_SIDE):
        across = slice(edge - PATCH_SIDE // 2, edge + PATCH_SIDE // 2)
        inverse[across, across] = torch.tensor(INVERSE_OVERLAP_FILTER)
    return torch.linalg.inv(inverse), inverse


def forward_transform(planes: Tensor) -> Tensor:
    """Return the bands of square `planes` under the lapped transform."""
    overlap, _ = _overlap_matrices(planes.shape[2])
    patches = functional.pixel_unshuffle(overlap @ planes @ overlap.T, PATCH_SIDE)
    patches = patches.unflatten(1, (MAX_PLANES, BANDS))
    return (_ANALYSIS @ patches.flatten(3)).view_as(patches)


def inverse_transform(bands: Tensor) -> Tensor:
    """Return the square planes whose lapped transform is `bands`."""
    _, inverse_overlap = _overlap_matrices(PATCH_SIDE * bands.shape[3])
    patches = (_SYNTHESIS.T @ bands.flatten(3)).view_as(bands).flatten(1, 2)
    return inverse_overlap @ functional.pixel_shuffle(patches, PATCH_SIDE) @ inverse_overlap.T


def _nonzero_probability(magnitudes: Tensor, dead_zone: Tensor | float) -> Tensor:
    """Return a smooth stand-in for whether `magnitudes` are above `dead_zone`, from 0 to 1."""
    return torch.sigmoid(DEAD_ZONE_SHARPNESS * ((magnitudes + 1e-4) / dead_zone).log())


def soft_quantise(
    ac: Tensor, steps: Tensor, model: ContextModel, dc: Tensor, lambda_scales: Tensor
) -> tuple[Tensor, Tensor]:
    """Return `ac` with the mean and the variance of real quantising, and each crop's bits.

    `ac` is (N, 3, 63, rows, columns), and `steps` and `lambda_scales` broadcast to that. `dc`
    (N, 3, rows, columns) is the DC image in units of its step, for the context `model`.
    """
    magnitudes = (ac / steps).abs()
    from_dc = torch.tensor(np.array([dc_contexts(each) for each in dc.detach().numpy()]))
    probably_nonzero = _nonzero_probability(magnitudes, TYPICAL_DEAD_ZONE)
    from_levels = probably_nonzero * magnitudes.clamp(1, MAX_MAGNITUDE) ** CONTEXT_POWER
    log_means = model(from_dc / CONTEXT_SCALE, from_levels)
    # As in `svdimg.codec.patch.quantise`: half of lambda, times the bits of a step up.
    bias = RDO_LAMBDA / 2 * lambda_scales * functional.softplus(-log_means.detach()) / math.log(2)
    nonzero = _nonzero_probability(magnitudes, 0.5 + bias)
    # A level that is not zero also takes one bit for its sign.
    bits = (code_lengths(nonzero * magnitudes.clamp(min=1), log_means) + nonzero).sum((1, 2, 3, 4))
    zeroing_variance = nonzero * (1 - nonzero) * magnitudes**2
    rounding_variance = nonzero * (ROUNDING_VARIANCE + bias.clamp(max=MAX_ROUNDING_BIAS) ** 2)
    # Uniform noise of width w has the variance w^2 / 12.
    uniform = torch.rand_like(ac) - 0.5
    noise = uniform * (12 * (zeroing_variance + rounding_variance) + 1e-5).sqrt()
    return ac * nonzero + steps * noise, bits


def _chroma_slopes(bands: Tensor) -> Tensor:
    """Return each plane's least-squares slope on luma (N, 3, 1, 1, 1), which for luma is 0."""
    low = bands[:, :, _LOW_BANDS]
    products = (low * low[:, :1]).sum((2, 3, 4), keepdim=True)
    slopes = products[:, 1:] / (products[:, :1] + SLOPE_RIDGE)
    return torch.cat([torch.zeros_like(slopes[:, :1]), slopes], 1)


class AdaptationNetwork(nn.Sequential):
    """A network that gives each patch a factor for each plane and each group of bands."""

    def __init__(self, feature_count: int, initial_log_factor: float) -> None:
        """Start from random weights that give about the same factor everywhere."""
        super().__init__(
            nn.Linear(feature_count, HIDDEN_UNITS),
            nn.ReLU(),
            nn.Linear(HIDDEN_UNITS, MAX_PLANES * len(BAND_GROUPS)),
        )
        self[-1].weight.data *= 0.1
        self[-1].bias.data[:] = initial_log_factor

    def factors(self, features: Tensor, log_limits: tuple[float, float]) -> Tensor:
        """Return the factors (N, 3, 63, rows, columns) for `features` (N, F, rows, columns)."""
        logs = self(features.flatten(2).mT).mT.clamp(*log_limits).unflatten(1, (MAX_PLANES, -1))
        return (_GROUPS_TO_BANDS @ logs.exp()).unflatten(3, features.shape[2:])

    def to_table(self, prefix: str) -> dict[str, Tensor]:
        """Return the weights and the biases, under keys that start with `prefix`."""
        return {
            f"{prefix}_in": self[0].weight,
            f"{prefix}_in_bias": self[0].bias[:, None],
            f"{prefix}_out": self[-1].weight,
            f"{prefix}_out_bias": self[-1].bias[:, None],
        }


class CodecModel(nn.Module):
    """The encoder and the decoder as one differentiable function."""

    def __init__(self) -> None:
        """Start from a guessed quantisation matrix, and the flat style's context model."""
        super().__init__()
        self.step_curves = nn.Parameter(torch.tensor([_FINE_CURVES, _COARSE_CURVES]))
        self.band_offsets = nn.Parameter(torch.zeros(2, MAX_PLANES, BANDS))
        self.context_models = nn.ModuleList(
            ContextModel(FLAT.table("contexts"), scale) for scale in (FINE, COARSE)
        )
        self.gain_network = AdaptationNetwork(MASKING_FEATURES, initial_log_factor=0)
        self.lambda_network = AdaptationNetwork(
            MASKING_FEATURES + len(BAND_GROUPS), INITIAL_LOG_LAMBDA_SCALE
        )
        self.coarse_log_lambda_scales = nn.Parameter(
            torch.full((MAX_PLANES, 1, 1, 1), INITIAL_LOG_LAMBDA_SCALE)
        )
        self.raw_kernels = nn.Parameter(torch.zeros(PREDICTED_BANDS, 1, 5, 5))

    def quantisation_matrix(self) -> Tensor:
        """Return each band's step (2 scales, 3, 64), relative to that of luma's low fine bands."""
        curves = self.step_curves @ _FREQUENCY_POWERS
        logs = curves + BAND_OFFSET_SCALE * self.band_offsets[..., _SYMMETRIC_INDEX]
        return (logs - logs[FINE, 0, _LOW_BANDS].mean()).exp()

    def prediction_kernels(self) -> Tensor:
        """Return the AC prediction's kernels (9 bands, 1, 5, 5), each of which sums to zero."""
        return KERNEL_SCALE * (self.raw_kernels - self.raw_kernels.mean((2, 3), keepdim=True))

    def _code_dc(self, dc: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
        """Return the fine `dc` image after coding it at the coarse scale, and each crop's bits."""
        coarse_dc, coarse_ac = forward_transform(dc).split([1, AC_BANDS], 2)
        dc_steps, ac_steps = steps.split([1, AC_BANDS], 2)
        unrounded = coarse_dc / dc_steps
        dc_bits = (1 + unrounded.diff(dim=4).abs()).log2().sum((1, 2, 3, 4))
        dc_levels = unrounded + torch.rand_like(unrounded) - 0.5
        lambda_scales = self.coarse_log_lambda_scales.exp()
        ac, ac_bits = soft_quantise(
            coarse_ac, ac_steps, self.context_models[COARSE], dc_levels[:, :, 0], lambda_scales
        )
        return inverse_transform(torch.cat([dc_levels * dc_steps, ac], 2)), ac_bits + dc_bits

    def _adapt(self, dc_levels: Tensor, luma_ac: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gains on the step, and the factors on lambda, each (N, 3, 63, rows, columns).

        `dc_levels` is the decoded DC image in units of each crop's `step`, and `luma_ac` is
        (N, 63, rows, columns), before quantising.
        """
        rows, columns = dc_levels.shape[2:]
        whole = Tile(slice(0, rows), slice(0, columns))
        by_crop = []
        for dc, crop_step in zip(dc_levels.numpy(), step.tolist(), strict=True):
            by_crop.append(masking_features(dc_with_halo(dc, whole), crop_step))
        features = torch.tensor(np.array(by_crop))
        energies = (_GROUPS_TO_BANDS.T @ luma_ac.square().flatten(2)).unflatten(2, (rows, columns))
        with_energies = torch.cat([features, torch.tensor(energy_features(energies.numpy()))], 1)
        gains = self.gain_network.factors(features, LOG_GAIN_LIMITS)
        return gains, self.lambda_network.factors(with_energies, LOG_LAMBDA_LIMITS)

    def _predict_ac(self, dc: Tensor) -> Tensor:
        """Return the AC bands that the `dc` image predicts, of which the higher ones are zero."""
        padded = functional.pad(dc.flatten(0, 1)[:, None], (2, 2, 2, 2), "replicate")
        low = functional.conv2d(padded, self.prediction_kernels()).unflatten(0, (-1, MAX_PLANES))
        return functional.pad(low, (0, 0, 0, 0, 0, AC_BANDS - PREDICTED_BANDS))

    def forward(self, planes: Tensor, step: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Code `planes` with each crop's quantisation `step` (N,).

        Return the decoded planes, each crop's bits, and the mean log gain (3, 63) of each band.
        """
        bands = forward_transform(planes)
        slopes = _chroma_slopes(bands)
        bands = bands - slopes * bands[:, :1]
        steps = self.quantisation_matrix()[:, None, :, :, None, None] * step.view(-1, 1, 1, 1, 1)
        dc, coarse_bits = self._code_dc(bands[:, :, 0], steps[COARSE])

        dc_levels = dc.detach() / step.detach().view(-1, 1, 1, 1)
        gains, lambda_scales = self._adapt(dc_levels, bands[:, 0, 1:], step)
        prediction = self._predict_ac(dc)
        ac_steps = steps[FINE, :, :, 1:] * gains
        residual, fine_bits = soft_quantise(
            bands[:, :, 1:] - prediction,
            ac_steps,
            self.context_models[FINE],
            dc_levels,
            lambda_scales,
        )
        mean_log_gains = gains.log().mean((0, 3, 4))
        decoded = torch.cat([dc[:, :, None], residual + prediction], 2)
        decoded = inverse_transform(decoded + slopes * decoded[:, :1])
        return decoded, fine_bits + coarse_bits, mean_log_gains

    def to_table(self) -> dict[str, np.ndarray]:
        """Return the parameters under the keys, and in the shapes, that the codec takes."""
        table = self.gain_network.to_table("gain") | self.lambda_network.to_table("price")
        table["steps"] = (self.quantisation_matrix() * STEP_DIVISOR).round() / STEP_DIVISOR
        table["prediction"] = self.prediction_kernels().flatten(1)
        table["coarse_prices"] = self.coarse_log_lambda_scales.exp().flatten()
        return {key: values.detach().contiguous().numpy() for key, values in table.items()}
