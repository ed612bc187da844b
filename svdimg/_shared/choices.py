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
DEFAULT_DETECT: Detect = "auto"
ANIMATION_FORMATS: tuple[str, ...] = get_args(AnimationFormat)
DEFAULT_EFFORT: Effort = "normal"


def check_choice(name: str, value: object, literal: object) -> None:
    """Refuse a `value` of the parameter `name` that is not one of the words of a `Literal` type."""
    choices = get_args(literal)
    if value not in choices:
        raise SvdimgError(f"`{name}` must be one of {', '.join(choices)}, not {value!r}")
