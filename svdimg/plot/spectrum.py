"""The singular values of one image or several: as a figure, or as a table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Unpack

from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError
from svdimg.image.matrix import image_matrix
from svdimg.inputs import ImageLike, open_input
from svdimg.linalg.rule_keywords import RankOptions, marked_rules, rank_notices, rank_rule
from svdimg.linalg.rules import ENERGY, VARIANCE, RankRule, Spectrum, Threshold
from svdimg.linalg.svd import spectrum_of
from svdimg.plot.painting import as_figure
from svdimg.plot.sheets.sheet import Sheet
from svdimg.plot.sheets.spectrum import Curve, draw_spectrum
from svdimg.tables.csv.writer import as_text, encode_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_OVERLAID = 12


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


def marked_spectrum(
    image: ImageLike, name: str = "", *, gray: bool = False, **rule: Unpack[RankOptions]
) -> Marked:
    """Find an image's spectrum. It is named by its path or, if it has none, by `name`."""
    chosen = rank_rule(**rule)
    with open_input(image, gray) as found:
        spectrum = spectrum_of(image_matrix(found.picture.planes))
    notices = found.picture.notices + rank_notices(chosen, spectrum.rank)
    return Marked(found.path or name or found.name, spectrum, chosen, notices)


def with_short_names(spectra: Sequence[Marked]) -> list[Marked]:
    """Drop the folders from the names, unless they are needed to tell the spectra apart."""
    short = [replace(each, name=os.path.basename(each.name)) for each in spectra]
    return short if len({each.name for each in short}) == len(short) else list(spectra)


def check_overlaid(count: int) -> None:
    if count > MAX_OVERLAID:
        raise SvdimgError(f"at most {MAX_OVERLAID} images fit in one figure; a CSV takes more")


def spectrum_sheet(spectra: Sequence[Marked]) -> Sheet:
    curves = [Curve(each.name, each.spectrum, each.labelled_cuts, each.level) for each in spectra]
    subject = f"{len(curves)} images" if curves[1:] else curves[0].name
    return draw_spectrum(curves, f"Singular values of {subject}")


def spectrum_table(spectra: Sequence[Marked], *, named: bool = False) -> bytes:
    """Encode the values and their cumulative shares as CSV, with a column of names if `named`."""
    rows: list[list[object]] = [["rank", "singular_value", "energy", "variance", "image"]]
    for each in spectra:
        columns = each.spectrum.singular_values, *map(each.spectrum.shares, (ENERGY, VARIANCE))
        for rank, numbers in enumerate(zip(*columns, strict=True), 1):
            rows.append([rank, *(f"{n:.12g}" for n in numbers), as_text(each.name)])
    return encode_rows(rows if named else [row[:-1] for row in rows])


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
    spectra = [
        marked_spectrum(each, f"image {number}" if others else "", gray=gray, **rule)
        for number, each in enumerate([image, *others], 1)
    ]
    return as_figure(spectrum_sheet(with_short_names(spectra)))
