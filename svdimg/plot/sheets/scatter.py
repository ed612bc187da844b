"""The training faces on two components, coloured by person."""

from collections.abc import Sequence

from svdimg.faces.model import FaceSpace
from svdimg.plot.sheets.groups import (
    add_legend,
    component_axis,
    component_titles,
    dots,
    on_components,
)
from svdimg.plot.sheets.plot import Plot, limits
from svdimg.plot.sheets.sheet import Sheet


def draw_scatter(model: FaceSpace, components: Sequence[int], people: Sequence[str]) -> Sheet:
    points = on_components(model.scores, components)
    titles = component_titles(model.spectrum.own_variances[: model.rank], components)
    # Colours would say nothing where each file is a person of its own.
    groups = people if 1 < len(set(people)) < len(people) else []
    sheet = Sheet.titled(10, 7, "The training faces in face space")
    box = add_legend(sheet, (1.35, 0.63, 8.35, 5.7), groups)
    each = zip(points.T, titles, box[2:], strict=True)
    x, y = (component_axis(*limits(values), title, inches) for values, title, inches in each)
    sheet.plots.append(Plot(box, x, y, lines=dots(points, groups)))
    return sheet
