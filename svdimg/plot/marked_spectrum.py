"""A spectrum with the ranks that the rules keep, which a figure marks and a CSV file lists."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from svdimg.image.matrix import image_matrix
from svdimg.inputs import ImageLike, open_input
from svdimg.linalg.rule_keywords import USUAL_SHARE, rank_notices
from svdimg.linalg.rules import (
    ENERGY,
    VARIANCE,
    Energy,
    Rank,
    RankRule,
    Share,
    Spectrum,
    Threshold,
    Variance,
)
from svdimg.linalg.svd import spectrum_of
from svdimg.tables.csv.writer import as_text, encode_rows


def _marked_rules(chosen: RankRule | None) -> dict[str, RankRule]:
    """Return the rules to mark on a spectrum, by keyword. `chosen` replaces its kind's default."""
    rules: dict[str, RankRule] = {
        "energy": Energy(USUAL_SHARE),
        "variance": Variance(USUAL_SHARE),
        "threshold": Threshold(),
    }
    if isinstance(chosen, Share):
        rules[chosen.name] = chosen
    elif isinstance(chosen, Threshold):
        rules["threshold"] = chosen
    elif isinstance(chosen, Rank):
        rules["rank"] = chosen
    return rules


@dataclass(frozen=True, eq=False)
class MarkedSpectrum:
    """A named spectrum, marked with the cuts of the energy, variance and threshold rules.

    Attributes
    ----------
    name : str
        What it is the spectrum of. It may be empty.
    spectrum : Spectrum
        If only its leading values are known, it gets no marks.
    rule : RankRule, optional
        The user's rule, which replaces the default rule of its kind. A fixed rank is a fourth mark.
    notices : tuple of str
    """

    name: str
    spectrum: Spectrum
    rule: RankRule | None = None
    notices: tuple[str, ...] = ()

    @classmethod
    def from_image(
        cls, image: ImageLike, rule: RankRule | None, gray: bool, fallback_name: str = ""
    ) -> MarkedSpectrum:
        """Compute the spectrum of `image`, and name it by its path or else by `fallback_name`."""
        with open_input(image, gray) as source:
            spectrum = spectrum_of(image_matrix(source.picture.planes))
        notices = source.picture.notices + rank_notices(rule, spectrum.rank)
        return cls(source.path or fallback_name or source.name, spectrum, rule, notices)

    @property
    def _rules(self) -> dict[str, RankRule]:
        """Return the rules to mark, by their kind; none if only the leading values are known."""
        return {} if self.spectrum.remainder else _marked_rules(self.rule)

    @property
    def cuts(self) -> dict[str, int]:
        """Return the rank that each rule keeps, by its kind, such as "energy"."""
        return {kind: rule.cut(self.spectrum) for kind, rule in self._rules.items()}

    @property
    def labelled_cuts(self) -> dict[str, int]:
        """Return the rank that each rule keeps, by its description, such as "90% energy"."""
        return {str(rule): rule.cut(self.spectrum) for rule in self._rules.values()}

    @property
    def threshold_level(self) -> float:
        """Return the singular value at which the threshold cuts, or 0 if it is not marked."""
        rule = self._rules.get("threshold")
        return rule.level(self.spectrum) if isinstance(rule, Threshold) else 0


def with_short_names(spectra: Sequence[MarkedSpectrum]) -> list[MarkedSpectrum]:
    """Drop the folders from the names, unless they are needed to tell the spectra apart."""
    renamed = [replace(marked, name=os.path.basename(marked.name)) for marked in spectra]
    are_distinct = len({marked.name for marked in renamed}) == len(renamed)
    return renamed if are_distinct else list(spectra)


def encode_spectra(spectra: Sequence[MarkedSpectrum], *, with_names: bool = False) -> bytes:
    """Return a CSV file with a row for each singular value, which has its cumulative shares.

    With `with_names`, a last column says which spectrum the row belongs to.
    """
    header: list[object] = ["rank", "singular_value", "energy", "variance"]
    rows = [[*header, "image"] if with_names else header]
    for marked in spectra:
        spectrum = marked.spectrum
        columns = (spectrum.singular_values, spectrum.shares(ENERGY), spectrum.shares(VARIANCE))
        name_cell = [as_text(marked.name)] if with_names else []
        for rank, numbers in enumerate(zip(*columns, strict=True), 1):
            rows.append([rank, *(f"{number:.12g}" for number in numbers), *name_cell])
    return encode_rows(rows)
