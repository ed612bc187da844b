"""Plots singular values on a log axis, and their cumulative shares, with each rule's cut."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import number_text
from svdimg.compression.result import Compressed
from svdimg.errors import SvdimgError
from svdimg.inputs import ImageLike
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.linalg.rules import ENERGY, VARIANCE, RankRule, Spectrum
from svdimg.plot.layout import (
    AxesT,
    Rect,
    add_legend,
    add_plot_axes,
    label_axis,
    new_figure,
    use_integer_ticks,
)
from svdimg.plot.marked_spectrum import MarkedSpectrum, with_short_names
from svdimg.plot.style import (
    BLACK,
    COLOURS,
    GRAY,
    GREEN,
    TEXT_SIZE,
    max_text_width,
    plain_text,
    shorten,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

# Overlaid spectra are told apart by colour, and then by dashes.
_OVERLAID_STYLES = [
    {"color": colour, "linestyle": dashes} for dashes in ("-", "--", ":") for colour in COLOURS
]
MAX_OVERLAID = len(_OVERLAID_STYLES)
# One for each rule: the line that marks its cut in one spectrum, and its ring in several.
_CUT_DASHES = ("--", "-.", ":", "-")
_CUT_MARKERS = ("o", "s", "D", "^")
_RING_STYLE: dict[str, Any] = {
    "linestyle": "",
    "markersize": 12,
    "markerfacecolor": "none",
    "markeredgewidth": 1.5,
}
_CURVE_WIDTH = 2
_VARIANCE_ALPHA = 0.4
_MAX_DOTS = 40
_MAX_LABEL_LENGTH = 24
_INSET_LEGEND_SIZE = 8  # in points, in the caller's axes
# Over a smaller ratio of values, the log axis has ticks at 2 and 5 as well as at powers of ten.
_MAX_RATIO_FOR_FINE_TICKS = 500
_LOG_MARGIN = 1.2  # the log axis extends this factor past the values

# Lengths, in inches.
_FIGURE_WIDTH = 12
_PLOT_HEIGHT = 4.1
_TOP_MARGIN = 0.1
_BOTTOM_MARGIN = 0.8
_RIGHT_MARGIN = 0.25
_BETWEEN_PLOTS = 1.1
_Y_LABEL_WIDTH = 0.65
_LEGEND_ROW_HEIGHT = 0.28
_LEGEND_HANDLE_WIDTH = 0.8  # with the gaps on both sides


class HasSpectrum(Protocol):
    """A result that holds singular values, such as a face model or the PCA of a table."""

    @property
    def spectrum(self) -> Spectrum:
        """Return the singular values, including those of the components that were not kept."""


SpectrumLike: TypeAlias = ImageLike | Spectrum | HasSpectrum


@with_shared_parameters
def plot_spectrum(
    image: SpectrumLike,
    *others: SpectrumLike,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
    title: str | None = None,
    ax: AxesT | None = None,
) -> Figure | AxesT:
    """Draw singular values and each rule's cut, as ``svdimg spectrum`` does.

    It marks 90% of the energy, 90% of the variance and the threshold. A rule moves its mark.

    Parameters
    ----------
    image : image, Spectrum, or a result that has a ``spectrum``
        A path, a Pillow image or an array; or a result of `eigenfaces`, `table_pca` or `stack`.
    others : further images or results
        They are drawn over the first.
    {rule}
    {gray}
    {title}
    ax : matplotlib.axes.Axes, optional
        Draw the singular values in these axes, and leave out their cumulative shares.

    Returns
    -------
    matplotlib.figure.Figure
        Or `ax`, if it was given.

    Examples
    --------
    >>> svdimg.plot_spectrum("camera.png", "photo.jpg", energy=0.8).axes[0].get_yscale()
    'log'
    >>> svdimg.plot_spectrum(svdimg.eigenfaces("faces")).savefig("spectrum.png")
    """
    check_overlaid(1 + len(others))
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    spectra = []
    for number, source in enumerate([image, *others], 1):
        spectra.append(_marked_spectrum(source, rule, gray, number if others else None))
    spectra = with_short_names(spectra)
    if ax is None:
        return draw_spectra(spectra, title)

    _plot_singular_values(ax, spectra)
    ax.set_title(_default_title(spectra) if title is None else title, **plain_text())
    add_legend(ax, _cut_legend(spectra), _INSET_LEGEND_SIZE, loc="best")
    return ax


def check_overlaid(count: int) -> None:
    """Raise an error if `count` spectra are too many for one figure."""
    if count > MAX_OVERLAID:
        raise SvdimgError(f"at most {MAX_OVERLAID} images fit in one figure; a CSV takes more")


def _marked_spectrum(
    source: Any, rule: RankRule | None, gray: bool, number: int | None
) -> MarkedSpectrum:
    """Take the spectrum of a result, or compute that of an image.

    `number` is its place among several, and names it if it has no path.
    """
    spectrum = getattr(source, "spectrum", source)
    # A compressed file stands for its own picture, but its `spectrum` is that of its original.
    if isinstance(spectrum, Spectrum) and not isinstance(source, Compressed):
        return MarkedSpectrum(f"spectrum {number}" if number else "", spectrum, rule)
    return MarkedSpectrum.from_image(source, rule, gray, f"image {number}" if number else "")


def _default_title(spectra: Sequence[MarkedSpectrum]) -> str:
    """Return a title that names the spectrum, if there is only one. The legend names several."""
    if len(spectra) == 1 and spectra[0].name:
        return f"Singular values of {shorten(spectra[0].name)}"
    return "Singular values"


def draw_spectra(spectra: Sequence[MarkedSpectrum], title: str | None = None) -> Figure:
    """Draw the singular values of `spectra` beside their cumulative shares.

    The legend is below the plots, where it hides nothing.
    """
    handles = _cut_legend(spectra) + _share_legend(spectra)
    labels = [str(handle.get_label()) for handle in handles]
    column_width = _LEGEND_HANDLE_WIDTH + max_text_width(labels, TEXT_SIZE)
    max_columns = max(int(_FIGURE_WIDTH / column_width), 1)
    rows = math.ceil(len(handles) / max_columns)
    columns = math.ceil(len(handles) / rows)
    bottom = _BOTTOM_MARGIN + _LEGEND_ROW_HEIGHT * rows

    # The longest tick label is about as long as that of the longest power of ten in the range.
    low, high = _value_range(spectra)
    exponents = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    tick_labels = [number_text(10.0**exponent) for exponent in exponents]
    left = _Y_LABEL_WIDTH + max_text_width(tick_labels, TEXT_SIZE)
    width = (_FIGURE_WIDTH - left - _BETWEEN_PLOTS - _RIGHT_MARGIN) / 2

    if title is None:
        title = _default_title(spectra)
    figure = new_figure(_FIGURE_WIDTH, bottom + _PLOT_HEIGHT + _TOP_MARGIN, title)
    values_rect = Rect(left, bottom, width, _PLOT_HEIGHT)
    shares_rect = values_rect._replace(left=left + width + _BETWEEN_PLOTS)
    _plot_singular_values(add_plot_axes(figure, values_rect), spectra)
    _plot_shares(add_plot_axes(figure, shares_rect), spectra)
    add_legend(figure, handles, TEXT_SIZE, loc="lower center", ncols=columns)
    return figure


def _plot_singular_values(axes: Axes, spectra: Sequence[MarkedSpectrum]) -> None:
    """Plot the singular values of `spectra` against their index, with the cuts and thresholds."""
    _use_log_scale(axes, spectra)
    if len(spectra) == 1:
        _draw_cut_lines(axes, spectra[0])
        if spectra[0].threshold_level:
            axes.axhline(spectra[0].threshold_level, color=GREEN, linewidth=1)
    else:
        _draw_cut_rings(axes, spectra)
    for marked, style in zip(spectra, _curve_styles(spectra), strict=True):
        values = marked.spectrum.singular_values
        axes.plot(np.arange(1, len(values) + 1), values, label=marked.name, **style)
    _set_up_rank_axis(axes, spectra, "Index")
    label_axis(axes.yaxis, "Singular value")


def _plot_shares(axes: Axes, spectra: Sequence[MarkedSpectrum]) -> None:
    """Plot the cumulative energy and variance of `spectra` against the rank."""
    if len(spectra) == 1:
        _draw_cut_lines(axes, spectra[0])
    for marked, style in zip(spectra, _curve_styles(spectra), strict=True):
        spectrum = marked.spectrum
        ranks = np.arange(1, len(spectrum.singular_values) + 1)
        if not spectrum.remainder:  # every value is known, as the energy needs
            axes.plot(ranks, spectrum.shares(ENERGY), **style)
        axes.plot(ranks, spectrum.shares(VARIANCE), alpha=_VARIANCE_ALPHA, **style)
    _set_up_rank_axis(axes, spectra, "Rank")
    axes.set_ylim(0, 1.03)  # with room for a curve at 100%
    axes.yaxis.set_major_formatter("{x:.0%}")
    label_axis(axes.yaxis, "Cumulative share")


def _set_up_rank_axis(axes: Axes, spectra: Sequence[MarkedSpectrum], label: str) -> None:
    """Give `axes` a grid, and an x axis that counts the singular values and is called `label`."""
    count = max(len(marked.spectrum.singular_values) for marked in spectra)
    # A cut may lie half a step outside the values.
    axes.update_datalim([(0.5, 0), (count + 0.5, 0)], updatey=False)
    axes.margins(x=0.025)
    use_integer_ticks(axes.xaxis)
    label_axis(axes.xaxis, label)
    axes.grid(True)


def _curve_styles(spectra: Sequence[MarkedSpectrum]) -> list[dict[str, Any]]:
    """Return the keywords of `Axes.plot` for the curve of each spectrum."""
    line_styles = _OVERLAID_STYLES if len(spectra) > 1 else [{"color": BLACK}]
    styles = []
    for marked, line_style in zip(spectra, line_styles, strict=False):
        dots = {"marker": "o", "markersize": 5, "markeredgewidth": 0}
        dotted = slice(_dot_count(marked))
        styles.append({"linewidth": _CURVE_WIDTH, "markevery": dotted, **line_style, **dots})
    return styles


def _dot_count(marked: MarkedSpectrum) -> int:
    """Return how many leading values get a dot on the curve, where too many would run together.

    That is all of them if they are few, or else those above the threshold if they are, or none.
    """
    values = marked.spectrum.singular_values
    if len(values) <= _MAX_DOTS:
        return len(values)
    above_threshold = int(np.sum(values > marked.threshold_level))
    return above_threshold if above_threshold <= _MAX_DOTS else 0


def _value_range(spectra: Sequence[MarkedSpectrum]) -> tuple[float, float]:
    """Return the least and the greatest of the singular values and thresholds that are not 0."""
    levels = [marked.threshold_level for marked in spectra]
    values = np.concatenate([levels, *(marked.spectrum.singular_values for marked in spectra)])
    positive = values[values > 0]
    if not positive.size:  # a log axis needs some positive range even so
        return 1, 1
    return float(positive.min()), float(positive.max())


def _power_of_ten_below(value: float) -> float:
    """Return the greatest power of ten that does not exceed `value`, which must be positive."""
    return 10.0 ** math.floor(math.log10(value))


def _use_log_scale(axes: Axes, spectra: Sequence[MarkedSpectrum]) -> None:
    """Make the y axis logarithmic, with a linear stretch at the bottom if some value is zero."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, SymmetricalLogLocator

    low, high = _value_range(spectra)
    multiples = (1, 2, 5) if high < _MAX_RATIO_FOR_FINE_TICKS * low else (1,)
    if all(marked.spectrum.singular_values.all() for marked in spectra):
        axes.set_yscale("log")
        if high < 10 * low:  # within one decade, evenly spaced numbers say more
            axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        else:
            axes.yaxis.set_major_locator(LogLocator(subs=multiples, numticks=10))
    else:
        linear_below = _power_of_ten_below(low)
        # Zero lies well below the rest: by an eighth of their span, or by half a decade.
        decades_to_zero = max(math.log10(high / linear_below) / 8, 0.5)
        axes.set_yscale("symlog", linthresh=linear_below, linscale=decades_to_zero)
        locator = SymmetricalLogLocator(base=10, linthresh=linear_below, subs=multiples)
        axes.yaxis.set_major_locator(locator)
    axes.update_datalim([(1, low / _LOG_MARGIN), (1, high * _LOG_MARGIN)])
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(_tick_label)


def _tick_label(value: float, _position: float) -> str:
    """Return a tick's label as a plain number, since typesetting powers of ten is slow."""
    return number_text(value)


def _cut_line_style(index: int) -> dict[str, Any]:
    """Return the keywords of the line that marks the cut of rule number `index`, from 0."""
    return {"color": COLOURS[index], "linestyle": _CUT_DASHES[index], "linewidth": 1.5}


def _draw_cut_lines(axes: Axes, marked: MarkedSpectrum) -> None:
    """Draw a vertical line for each rule, between the last value that it keeps and the next.

    Rules that keep the same rank share the height of the axes, so that none hides another.
    """
    ranks = list(marked.cuts.values())
    for index, rank in enumerate(ranks):
        parts = ranks.count(rank)
        part = ranks[:index].count(rank)
        axes.axvline(rank + 0.5, part / parts, (part + 1) / parts, **_cut_line_style(index))


def _draw_cut_rings(axes: Axes, spectra: Sequence[MarkedSpectrum]) -> None:
    """Ring the last value that each rule keeps of each spectrum, and draw each threshold.

    A line for every cut of several spectra would be unreadable.
    """
    for marked, style in zip(spectra, _OVERLAID_STYLES, strict=False):
        colour = style["color"]
        for rank, marker in zip(marked.cuts.values(), _CUT_MARKERS, strict=False):
            if rank:  # the threshold may keep nothing
                last_kept = marked.spectrum.singular_values[rank - 1]
                axes.plot(rank, last_kept, marker=marker, color=colour, **_RING_STYLE)
        if marked.threshold_level:
            axes.axhline(marked.threshold_level, color=colour, linewidth=0.8)


def _legend_handle(label: str, **style: Any) -> Line2D:
    """Return a line with no points, which stands for the lines of that `style` in a legend."""
    from matplotlib.lines import Line2D

    return Line2D([], [], label=label, **style)


def _cut_legend(spectra: Sequence[MarkedSpectrum]) -> list[Line2D]:
    """Return the legend's entries for the plot of the singular values.

    A cut is the rank that a rule keeps. One spectrum has a line for each, and several have rings.
    """
    handles = []
    if len(spectra) == 1:
        for index, (rule, rank) in enumerate(spectra[0].labelled_cuts.items()):
            handles.append(_legend_handle(f"{rule} keeps {rank}", **_cut_line_style(index)))
        if spectra[0].threshold_level:
            label = f"threshold at {number_text(spectra[0].threshold_level)}"
            handles.append(_legend_handle(label, color=GREEN, linewidth=1))
        return handles

    for marked, style in zip(spectra, _OVERLAID_STYLES, strict=False):
        label = f"{shorten(marked.name, _MAX_LABEL_LENGTH)}: rank {marked.spectrum.rank}"
        handles.append(_legend_handle(label, linewidth=_CURVE_WIDTH, **style))
    rules = max((marked.labelled_cuts for marked in spectra), key=len)  # some may have no marks
    for rule, marker in zip(rules, _CUT_MARKERS, strict=False):
        label = f"last kept by {rule}"
        handles.append(_legend_handle(label, marker=marker, color=GRAY, **_RING_STYLE))
    if any(marked.threshold_level for marked in spectra):
        handles.append(_legend_handle("the threshold's level", color=GRAY, linewidth=0.8))
    return handles


def _share_legend(spectra: Sequence[MarkedSpectrum]) -> list[Line2D]:
    """Return the legend's entries for the plot of the cumulative shares."""
    style = {"color": BLACK, "linewidth": _CURVE_WIDTH}
    variance = _legend_handle("variance: sum of squares", alpha=_VARIANCE_ALPHA, **style)
    # A remainder means that only the leading values are known, and then no energy is plotted.
    if all(marked.spectrum.remainder for marked in spectra):
        return [variance]
    return [_legend_handle("energy: sum of the values", **style), variance]
