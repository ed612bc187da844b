"""The usual scripts: table.py pca|complete INPUT.csv OUTPUT, for a table with no header."""

import sys
from pathlib import Path

import numpy as np

job, source, output = sys.argv[1], sys.argv[2], Path(sys.argv[3])
if job == "complete":
    from sklearn.impute import KNNImputer

    filled = KNNImputer().fit_transform(np.genfromtxt(source, delimiter=","))
    np.savetxt(output, filled, "%.10g", ",")
else:
    from matplotlib.figure import Figure
    from sklearn.decomposition import PCA

    scores = (pca := PCA()).fit_transform(np.loadtxt(source, delimiter=","))
    output.mkdir(exist_ok=True)
    np.savetxt(output / "scores.csv", scores, "%.15g", ",")
    np.savetxt(output / "loadings.csv", pca.components_.T, "%.15g", ",")
    for name, (x, y) in (
        ("spectrum", zip(*enumerate(pca.singular_values_), strict=True)),
        ("biplot", scores.T[:2]),
    ):
        (figure := Figure((9, 7))).subplots().plot(x, y, ".")
        figure.savefig(output / f"{name}.png", dpi=150)
