"""The training faces on two components, coloured by person."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from svdimg.faces.model import FaceSpace
from svdimg.figures.canvas import house_style, titled_figure
from svdimg.figures.groups import plot_groups
from svdimg.units import share_text


def draw_scatter(model: FaceSpace, components: Sequence[int], people: Sequence[str]) -> Figure:
    """`components` count from 1. One that the model lacks is zero."""
    shares = model.spectrum.own_variances
    points, names = np.zeros((len(model.scores), 2)), ["", ""]
    for axis, number in enumerate(components):
        if number <= model.rank:
            points[:, axis] = model.scores[:, number - 1]
            names[axis] = f"Component {number} ({share_text(shares[number - 1])})"
    with house_style():
        figure = titled_figure(10, 7, "The training faces in face space")
        axes = figure.add_axes((0.11, 0.09, 0.86, 0.82))
        axes.set(xlabel=names[0], ylabel=names[1])
        axes.locator_params(nbins=5)
        # Colours would say nothing where each file is a person of its own.
        plot_groups(figure, axes, points, people if 1 < len(set(people)) < len(people) else [])
    return figure
