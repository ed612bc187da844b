"""Arguments that are one of a few words."""

from typing import Literal, TypeAlias, get_args

from svdimg.errors import SvdimgError

Effort: TypeAlias = Literal["normal", "high"]
Layout: TypeAlias = Literal["auto", "whole", "patch"]
MetadataPolicy: TypeAlias = Literal["safe", "all", "none"]
Features: TypeAlias = Literal["gradients", "pixels"]
Detect: TypeAlias = Literal["auto", "always", "never"]
Show: TypeAlias = Literal["ranks", "error", "layers"]
AnimationFormat: TypeAlias = Literal["gif", "webp"]
Method: TypeAlias = Literal["covariance", "correlation", "correspondence", "lsi"]
ANIMATION_FORMATS: tuple[str, ...] = get_args(AnimationFormat)


def check_choice(name: str, value: object, literal: object) -> None:
    if value not in get_args(literal):
        raise SvdimgError(f"`{name}` must be one of {', '.join(get_args(literal))}, not {value!r}")


DEFAULT_EFFORT: Effort = "normal"
