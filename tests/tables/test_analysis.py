"""`table pca`, checked against scikit-learn and scipy."""

import csv
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA

import svdimg
from svdimg.plot import biplot
from tests.helpers import COMMAND, RATINGS, RATINGS_VALUES, files_in


def numbers(path):
    """Read a CSV file as a matrix, without its header and its row names."""
    with open(path, encoding="utf-8") as file:
        return np.array([row[1:] for row in list(csv.reader(file))[1:]], float)


@pytest.mark.parametrize("shape", [None, (400, 250)], ids=["wine", "large in mixed units"])
def test_covariance_is_scikit_learns(cli, shape, rng):
    table = rng.normal(size=shape) * np.geomspace(1e3, 1e-4, 250) if shape else load_wine().data
    np.savetxt("data.csv", table, delimiter=",")
    assert cli("table pca data.csv --json").record["rank"] == table.shape[1]
    assert len(files_in("data.pca")) == 6  # with the manifest
    pca = PCA(svd_solver="full").fit(table)
    loadings = numbers("data.pca/loadings.csv")
    signs = np.sign(np.sum(loadings * pca.components_.T, axis=0))
    assert np.allclose(loadings * signs, pca.components_.T, 0, 1e-8)
    assert np.allclose(numbers("data.pca/scores.csv") * signs, pca.transform(table), 0, 1e-8)
    assert np.allclose(numbers("data.pca/variance.csv")[:, 1], pca.explained_variance_, 1e-8, 0)


def test_factor_loadings_are_correlations_with_the_scores():
    table = load_wine().data
    result = svdimg.table_pca(table, method="correlation", rank=3)
    assert np.allclose(result.loadings, np.corrcoef(table.T, result.scores.T)[:13, 13:])
    assert np.allclose(result.variances, np.linalg.eigvalsh(np.corrcoef(table.T))[:-4:-1])


def test_lsi_is_the_plain_svd():
    result = svdimg.table_pca(RATINGS, method="lsi")
    assert result.singular_values == pytest.approx(RATINGS_VALUES[:3])


def test_correspondence_has_the_inertia_of_chi_squared(rng):
    counts = rng.integers(1, 60, (6, 4))
    result = svdimg.table_pca(counts, method="correspondence")
    assert result.rank == 3
    assert result.variances.sum() == pytest.approx(chi2_contingency(counts)[0] / counts.sum())
    # A row lies at the mean of the columns, weighted by its counts, and stretched.
    profiles = counts / counts.sum(axis=1, keepdims=True)
    assert np.allclose(profiles @ result.loadings / result.singular_values, result.scores)


@pytest.mark.parametrize(
    ("body", "method", "cause"),
    [
        ("x,1,NA\ny,2,3", "covariance", "line 2, column b is empty; svdimg table complete"),
        ("x,1,5\ny,2,5", "correlation", "column b is constant"),
        ("x,1,5\ny,0,0", "correspondence", "row y is all zeros"),
        ("x,1,5\ny,-1,2", "correspondence", "negative"),
        ("x,1,5\ny,3,15", "correspondence", "do not differ"),
        ("x,0.1,5\ny,0.1,5\nz,0.1,5", "covariance", "do not differ"),
    ],
)
def test_tables_that_have_no_answer(cli, body, method, cause):
    Path("data.csv").write_text(f"name,a,b\n{body}\n")
    assert cause in cli(f"table pca data.csv --method {method}", status=1).stderr


def test_labels_stay_text(cli):
    Path("data.csv").write_text("id,$a_$,=b\n007,1,2\n=1+1,3,1\nNA,0,9\n")
    cli("table pca data.csv -r 1")
    assert [line.split(",")[0] for line in Path("data.pca/scores.csv").read_text().split()] == [
        "id",
        "007",
        "'=1+1",
        "NA",
    ]


def test_the_rounding_of_a_large_mean_is_no_component():
    assert svdimg.table_pca(np.outer([1, 2, 3, 4], [0.1, 0.7, 0.3]) + 100).rank == 1


def test_the_biplot_leaves_out_columns_that_play_no_part(cli, rng, monkeypatch):
    labels = []
    monkeypatch.setattr(
        biplot, "_place_labels", lambda _, given: labels.extend(n for _, n, _ in given)
    )
    table = rng.normal(size=(30, 3)) * [9, 5, 0.01]
    np.savetxt("data.csv", table, delimiter=",", header="wide,tall,tiny", comments="")
    cli("table pca data.csv")
    assert set(labels) & {"wide", "tall", "tiny"} == {"wide", "tall"}


@pytest.mark.parametrize("flags", ["", "--group kind"])
def test_iris_with_its_species_last(cli, monkeypatch, flags):
    iris, figures = load_iris(), []
    kinds = iris.target.astype(str) if flags else iris.target_names[iris.target]
    cells = np.column_stack([iris.data.astype(str), kinds])
    cells[4, 1] = "#N/A"
    np.savetxt("iris.csv", cells, "%s", ",", header="a,b,c,d,kind", comments="")
    refusal = cli(f"table pca iris.csv {flags}", status=1).stderr
    assert "--drop-incomplete" in refusal
    monkeypatch.setattr(
        "svdimg.plot.reports.pca.figure_files",
        lambda drawings, _: figures.extend(draw() for draw in drawings.values()) or {},
    )
    cli(f"table pca iris.csv --drop-incomplete --components 3,4 {flags}")
    header, *rows = np.loadtxt("iris.pca/scores.csv", str, delimiter=",").tolist()
    assert (header[:3], rows[4][:2], rows[-1][1]) == (
        ["row", "kind", "pc1"],
        ["6", kinds[5]],
        kinds[-1],
    )
    expected = PCA().fit_transform(np.delete(iris.data, 4, 0))
    assert np.allclose(np.abs(np.array(rows)[:, 2:].astype(float)), np.abs(expected))
    last_group = figures[1].axes[0].lines[-1].get_xydata()
    assert np.allclose(np.abs(last_group), np.abs(expected[-50:, 2:]))


def test_stdout_is_utf_8_in_any_locale(here):
    Path("r.csv").write_text("who,A,名\nZoë,1,\nb,2,3\nc,3,4\n", encoding="utf-8")
    options = {"env": os.environ | {"PYTHONIOENCODING": "ascii"}, "capture_output": True}
    printed = subprocess.run([*COMMAND, "table", "recommend", "r.csv"], **options).stdout
    assert "Zoë,名," in printed.decode()
