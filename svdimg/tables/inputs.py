"""Turns whatever a user passes as a table into a `Table`."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from svdimg.errors import SvdimgError
from svdimg.inputs import AnyPath, is_path
from svdimg.linalg.svd import as_matrix
from svdimg.tables.csv.reader import read_table
from svdimg.tables.table import Table

TableLike: TypeAlias = Table | AnyPath | ArrayLike

_NOT_A_TABLE = "a table holds real numbers, in rows of one length"


def as_table(table: TableLike) -> Table:
    """Return a `Table` for the path of a CSV file, a nested list, an array, or a `Table`.

    Numbers of any dtype become float64. NaN and the masked cells of a masked array are empty.
    """
    if isinstance(table, Table):
        return table
    if is_path(table):
        return read_table(table)
    try:
        if np.iscomplexobj(np.asarray(table)):
            raise SvdimgError(_NOT_A_TABLE)  # converting would drop the imaginary parts
        matrix = np.asarray(np.ma.asarray(table, np.float64).filled(np.nan))
    except (ValueError, TypeError) as error:
        raise SvdimgError(_NOT_A_TABLE) from error
    if matrix.ndim != 2 or matrix.size == 0:
        as_matrix(matrix)  # raises the usual error for a wrong shape
    return Table.from_matrix(matrix)
