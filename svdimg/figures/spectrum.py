"""Singular values on a log axis and their cumulative share, with each rule's cut."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from svdimg.figures.canvas import COLOURS, GRAY, INK, house_style, titled_figure
from svdimg.lowrank.rules import ENERGY, VARIANCE, Spectrum

_DASHES = ("--", "-.", ":", "-")


def _plain_number(value: float, _: object) -> str:
    # matplotlib's own powers of ten go through its maths typesetter, which is slow to start.
    return f"{value:,.0f}" if 1 <= value < 1e8 else f"{value:g}"


def draw_spectrum(spectrum: Spectrum, cuts: Mapping[str, int], title: str) -> Figure:
    """`cuts` maps a rule's label to the rank that it keeps."""
    count = max(spectrum.rank, 1)
    ranks, marker = np.arange(1, count + 1), "o" if count <= 40 else ""
    with house_style():
        figure = titled_figure(12, 6, title)
        values, shares = figure.subplots(1, 2, sharex=True)
        figure.subplots_adjust(left=0.1, right=0.98, top=0.88, bottom=0.19, wspace=0.22)
        values.plot(ranks, spectrum.singular_values[:count], color=INK, marker=marker, lw=2)
        if spectrum.rank:
            values.set_yscale("log")
            span = spectrum.singular_values[0] / spectrum.singular_values[count - 1]
            values.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 1000 else (1,)))
            values.yaxis.set_major_formatter(_plain_number)
            values.yaxis.set_minor_formatter(_plain_number if span < 4 else NullFormatter())
        values.set(xlabel="Index", ylabel="Singular value")
        values.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
        curves = [(VARIANCE, "Variance: sum of squares", "#999999")]
        if not spectrum.remainder:  # the energy needs every value
            curves.insert(0, (ENERGY, "Energy: sum of the values", INK))
        for power, label, colour in curves:
            share = spectrum.shares(power)[:count]
            shares.plot(ranks, share, color=colour, marker=marker, lw=2, label=label)
        shares.set(xlabel="Rank", ylabel="Cumulative share", ylim=(0, 1.03))
        shares.yaxis.set_major_formatter(PercentFormatter(1))
        for (label, rank), colour, dashes in zip(cuts.items(), COLOURS, _DASHES, strict=False):
            values.axvline(rank, color=colour, ls=dashes, label=f"{label} keeps {rank}")
            shares.axvline(rank, color=colour, ls=dashes)
        for axes in (values, shares):
            axes.grid(color=GRAY, alpha=0.15)
        shares.legend(loc="lower right", edgecolor="none", framealpha=0.75)
        if cuts:
            lines, labels = values.get_legend_handles_labels()
            figure.legend(lines, labels, loc="lower center", ncols=len(cuts), frameon=False)
    return figure
