"""A plain script that does the job of `svdimg table pca` or `complete`, on a table with no header.

Usage: table.py pca|complete INPUT.csv OUTPUT

Each job imports its own libraries, so that its time does not include the other's.
"""

import sys
from pathlib import Path

import numpy as np


def complete(source: Path, output: Path) -> None:
    """Fill the empty cells of the CSV file `source` from each row's nearest neighbours."""
    from sklearn.impute import KNNImputer

    filled = KNNImputer().fit_transform(np.genfromtxt(source, delimiter=","))
    np.savetxt(output, filled, fmt="%.10g", delimiter=",")


def pca(source: Path, output: Path) -> None:
    """Write the scores, the loadings and two figures of the CSV file `source` to a folder."""
    from matplotlib.figure import Figure
    from sklearn.decomposition import PCA

    model = PCA()
    scores = model.fit_transform(np.loadtxt(source, delimiter=","))
    output.mkdir(exist_ok=True)
    np.savetxt(output / "scores.csv", scores, fmt="%.15g", delimiter=",")
    np.savetxt(output / "loadings.csv", model.components_.T, fmt="%.15g", delimiter=",")
    plots = {
        "spectrum": (np.arange(model.n_components_), model.singular_values_),
        "biplot": (scores[:, 0], scores[:, 1]),
    }
    for name, (x, y) in plots.items():
        figure = Figure((9, 7))
        figure.subplots().plot(x, y, ".")
        figure.savefig(output / f"{name}.png", dpi=150)


if __name__ == "__main__":
    job = complete if sys.argv[1] == "complete" else pca
    job(Path(sys.argv[2]), Path(sys.argv[3]))
