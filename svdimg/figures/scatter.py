"""The training faces on two components, coloured by person."""

from collections.abc import Sequence

from svdimg.faces.model import FaceSpace
from svdimg.figures.groups import add_legend, component_titles, dots, on_components
from svdimg.figures.plot import Plot, limits, number_axis
from svdimg.figures.sheet import Sheet


def draw_scatter(model: FaceSpace, components: Sequence[int], people: Sequence[str]) -> Sheet:
    points = on_components(model.scores, components)
    titles = component_titles(model.spectrum.own_variances[: model.rank], components)
    # Colours would say nothing where each file is a person of its own.
    groups = people if 1 < len(set(people)) < len(people) else []
    sheet = Sheet.titled(10, 7, "The training faces in face space")
    box = add_legend(sheet, (1.35, 0.63, 8.35, 5.7), groups)
    x, y = (number_axis(*limits(v), title, 6) for v, title in zip(points.T, titles, strict=True))
    sheet.plots.append(Plot(box, x, y, lines=dots(points, groups)))
    return sheet
