"""The options of the CSV reader, and their checks."""

from dataclasses import dataclass
from numbers import Real

from svdimg.errors import SvdimgError

DEFAULT_ENCODING = "utf-8"


def check_encoding(encoding: str) -> None:
    """Raise SvdimgError unless `encoding` is the name of a text encoding that Python knows."""
    try:
        "a".encode(encoding)  # unlike `codecs.lookup`, this refuses codecs such as "hex"
    except (LookupError, ValueError) as error:
        raise SvdimgError(f"`encoding` {encoding!r} is not a text encoding") from error


@dataclass(frozen=True)
class TableOptions:
    """The keywords of `read_table`, which explains them. None means: work it out from the file."""

    encoding: str = DEFAULT_ENCODING
    delimiter: str | None = None
    header: bool | None = None
    labels: bool | None = None
    long: bool | None = None
    decimal: str | None = None
    ignore: tuple[str, ...] = ()
    group: str | None = None
    missing: float | None = None

    def __post_init__(self) -> None:
        """Raise SvdimgError for an encoding, decimal mark or missing value that cannot be one."""
        check_encoding(self.encoding)
        if self.decimal not in (None, ".", ","):
            raise SvdimgError(f"`decimal` is a point or a comma, not {self.decimal!r}")
        if not isinstance(self.missing, Real | None):
            raise SvdimgError(f"`missing` is a number, not {self.missing!r}")
