"""A whole figure, in inches from its top left."""

from dataclasses import dataclass, field

import numpy as np

from svdimg.plot.sheets.marks import Line, Pen, Point, Raster, Text, shortened
from svdimg.plot.sheets.plot import Plot

TITLE_HEIGHT = 0.6


@dataclass(frozen=True, eq=False)
class Sheet:
    width: float
    height: float
    rasters: list[Raster] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    @classmethod
    def titled(cls, width: float, height: float, title: str) -> "Sheet":
        heading = Text((width / 2, TITLE_HEIGHT / 2), shortened(title, int(width * 9)), size=15)
        return cls(width, height, texts=[heading])

    def add_key(self, place: Point, label: str, pen: Pen, size: float = 12) -> None:
        """One entry of a legend."""
        x, y = place
        ends = [x - 0.3, x + 0.1] if pen.width else [x]
        self.lines.append(Line(np.array([(end, y) for end in ends]), pen))
        self.texts.append(Text((x + 0.17, y), label, size, align="left"))
