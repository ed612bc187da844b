"""Arguments that are one of a few words."""

from typing import Literal, TypeAlias, get_args

from svdimg.errors import SvdimgError

Effort: TypeAlias = Literal["normal", "high"]


def check_choice(name: str, value: str, literal: object) -> None:
    if value not in get_args(literal):
        raise SvdimgError(f"{name} must be one of {', '.join(get_args(literal))}, not {value!r}")
