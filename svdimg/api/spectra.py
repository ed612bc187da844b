"""The singular values of one image or several: as a figure, or as a table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import ImageLike, taking
from svdimg.api.painting import as_figure
from svdimg.api.rules import RankOptions, marked_rules, rank_notices, rank_rule
from svdimg.errors import SvdimgError
from svdimg.figures.sheet import Sheet
from svdimg.figures.spectrum import Curve, draw_spectrum
from svdimg.io.tables.writer import as_text, encode_rows
from svdimg.lowrank.rules import ENERGY, VARIANCE, RankRule, Spectrum, Threshold
from svdimg.lowrank.svd import spectrum_of
from svdimg.pixels.matrix import image_matrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_OVERLAID = 12


@dataclass(frozen=True, eq=False)
class Marked:
    """A spectrum with one rule of each kind. One that is only partly known has none."""

    name: str
    spectrum: Spectrum
    chosen: RankRule | None
    notices: tuple[str, ...] = ()

    @property
    def _rules(self) -> dict[str, RankRule]:
        return {} if self.spectrum.remainder else marked_rules(self.chosen)

    @property
    def cuts(self) -> dict[str, int]:
        return {kind: rule.cut(self.spectrum) for kind, rule in self._rules.items()}

    @property
    def labelled_cuts(self) -> dict[str, int]:
        return {str(rule): rule.cut(self.spectrum) for rule in self._rules.values()}

    @property
    def level(self) -> float:
        """Of the threshold."""
        rule = self._rules.get("threshold")
        return rule.level(self.spectrum) if isinstance(rule, Threshold) else 0


def marked_spectra(
    images: Sequence[ImageLike], *, gray: bool = False, **rule: Unpack[RankOptions]
) -> list[Marked]:
    chosen, spectra, notices, paths = rank_rule(**rule), [], [], []
    for number, image in enumerate(images, 1):
        with taking(image, gray) as found:
            spectra.append(spectrum_of(image_matrix(found.picture.planes)))
        notices.append(found.picture.notices + rank_notices(chosen, spectra[-1].rank))
        paths.append(found.path or (f"image {number}" if len(images) > 1 else found.name))
    names = [os.path.basename(path) for path in paths]
    names = names if len(set(names)) == len(names) else paths
    each = zip(names, spectra, notices, strict=True)
    return [Marked(name, spectrum, chosen, notes) for name, spectrum, notes in each]


def check_overlaid(count: int) -> None:
    if count > MOST_OVERLAID:
        raise SvdimgError(f"at most {MOST_OVERLAID} images fit in one figure; a CSV takes more")


def spectrum_sheet(spectra: Sequence[Marked]) -> Sheet:
    curves = [Curve(each.name, each.spectrum, each.labelled_cuts, each.level) for each in spectra]
    subject = f"{len(curves)} images" if curves[1:] else curves[0].name
    return draw_spectrum(curves, f"Singular values of {subject}")


def spectrum_table(spectra: Sequence[Marked]) -> bytes:
    """The shares are cumulative. Several images get a further column, of their names."""
    rows: list[list[object]] = [["rank", "singular_value", "energy", "variance", "image"]]
    for each in spectra:
        columns = each.spectrum.singular_values, *map(each.spectrum.shares, (ENERGY, VARIANCE))
        for rank, numbers in enumerate(zip(*columns, strict=True), 1):
            rows.append([rank, *(f"{n:.12g}" for n in numbers), as_text(each.name)])
    return encode_rows(rows if len(spectra) > 1 else [row[:-1] for row in rows])


@with_shared_parameters
def plot_spectrum(
    image: ImageLike, *others: ImageLike, gray: bool = False, **rule: Unpack[RankOptions]
) -> "Figure":
    """Draw an image's singular values and each rule's cut, as ``svdimg spectrum`` does.

    It marks 90% of the energy, 90% of the variance and the threshold. A rule moves its mark.

    Parameters
    ----------
    {image}
    others : further images
        They are drawn over the first.
    {gray}
    {rule}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_spectrum("camera.png", "photo.jpg", energy=0.8).axes[0].get_yscale()
    'log'
    """
    check_overlaid(1 + len(others))
    return as_figure(spectrum_sheet(marked_spectra([image, *others], gray=gray, **rule)))
