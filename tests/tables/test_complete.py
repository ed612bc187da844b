"""`table complete` and `table recommend`, on tables whose true values are known."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.impute import KNNImputer

import svdimg


def planted(rng, shape, rank, noise, empty):
    """Return a matrix of `rank`, a noisy copy with a share `empty` of NaN, and their mask."""
    true = rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1]))
    missing = rng.random(shape) < empty
    return true, np.where(missing, np.nan, true + rng.normal(0, noise, shape)), missing


def rms(values):
    """Return the root mean square of `values`."""
    return np.sqrt(np.mean(np.square(values)))


def test_the_rank_is_found_and_neighbours_are_beaten(rng):
    true, table, missing = planted(rng, (200, 300), 4, 0.3, 0.85)
    result = svdimg.complete(table)
    assert result.rank == 4
    assert result.error == pytest.approx(0.35, abs=0.05)
    assert np.array_equal(result.values[~missing], table[~missing])
    assert rms((result.values - true)[missing]) < 0.3 * rms(
        (KNNImputer().fit_transform(table) - true)[missing]
    )


def test_columns_in_very_different_units(rng):
    true, table, missing = planted(rng, (150, 9), 2, 0.05, 0.15)
    units = 10.0 ** np.arange(-4, 5)
    zeros = np.arange(9) * 1000
    filled = (svdimg.complete(table * units + zeros).values - zeros) / units
    assert rms((filled - true)[missing]) < 0.15


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_times_table_at_any_scale(scale):
    table = np.outer(range(1, 7), range(1, 6)) * float(scale)
    table[5, 4] = np.nan
    assert svdimg.complete(table, rank=1).values[5, 4] == pytest.approx(30 * scale, rel=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_any_table_is_filled_with_finite_values(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(0, rng.choice([1, 3, 100]), rng.integers(3, 7, 2)).astype(float)
    table[-1] = np.nan
    table[:, -1] = np.nan
    assert np.isfinite(svdimg.complete(table, rank=seed % 3 + 1).values[:, :-1]).all()


@pytest.fixture
def ratings(here):
    """Write ratings.csv: users of two tastes, with a 0 where a film was not seen."""
    rows = [[f"u{n}", *("5,5,5,1,1" if n % 2 else "1,1,1,5,5").split(",")] for n in range(12)]
    for row, column in ((1, 2), (1, 5), (2, 4)):
        rows[row][column] = "0"
    rows[3][1] = "5.0"
    Path("ratings.csv").write_text("\n".join(["who,A,B,C,D,E", *map(",".join, rows), ""]))


@pytest.mark.usefixtures("ratings")
def test_complete_changes_only_the_empty_cells(cli):
    assert cli("table complete ratings.csv --missing 0 --json").record["filled"] == 3
    before, after = (
        np.loadtxt(name, str, delimiter=",") for name in ("ratings.csv", "ratings.completed.csv")
    )
    assert np.array_equal(after[before != "0"], before[before != "0"])
    assert after[before == "0"].astype(float) == pytest.approx([5, 1, 5], abs=0.05)


@pytest.mark.usefixtures("ratings")
def test_recommend(cli):
    lines = cli("table recommend ratings.csv --missing 0 -r 1").stdout.splitlines()
    assert [line.rsplit(",", 1)[0] for line in lines] == ["row,column", "u1,B", "u1,E", "u2,D"]
    assert (
        cli("table recommend ratings.csv --missing 0 -r 1 --row u1 --top 1").stdout.splitlines()
        == lines[:2]
    )
    assert "--missing 0" in cli("table recommend ratings.csv", status=1).stderr
    assert "no row" in cli("table recommend ratings.csv --row zed", status=1).stderr


def test_a_blank_column_is_not_invented(cli):
    Path("t.csv").write_text("a,b,c\n1,2,\n2,,\n3,5,\n1,1,\n")
    result = cli("table complete t.csv --json")
    assert (result.record["filled"], "left empty" in result.stderr) == (1, True)
    assert all(line.endswith(",") for line in Path("t.completed.csv").read_text().split()[1:])


def test_amounts_with_a_long_tail_get_positive_and_close_fills(rng):
    true = (
        rng.lognormal(3, 1.3, (150, 1)) * rng.uniform(0.5, 2, 6) * rng.lognormal(0, 0.3, (150, 6))
    )
    missing = rng.random(true.shape) < 0.15
    filled = svdimg.complete(np.where(missing, np.nan, true)).values
    assert rms(np.log(filled / true)[missing]) < 0.4


@pytest.mark.parametrize(
    ("header", "delimiter", "flags"),
    [
        ("userId,movieId,rating,timestamp\n", ",", ""),
        ("", "\t", "--long"),
        ("", "::", "--long --delimiter ::"),
    ],
)
def test_long_form_is_the_table_that_it_lists(cli, rng, header, delimiter, flags):
    table = planted(rng, (14, 12), 1, 0.1, 0.3)[1].round(2)
    cells = [
        (u + 1, m + 95, table[u, m], 10**9 + u)
        for u, m in rng.permutation(np.argwhere(~np.isnan(table)))
    ]
    Path("long.csv").write_text(header + "".join(delimiter.join(map(str, c)) + "\n" for c in cells))
    expected = svdimg.complete(table, rank=1)
    cli(f"table complete long.csv {flags} -r 1 -o wide.csv")
    assert np.allclose(
        np.loadtxt("wide.csv", delimiter=",", skiprows=1)[:, 1:], expected.values, atol=1e-5
    )
    found = cli(f"table recommend long.csv {flags} -r 1 --row 10 --json").record["recommendations"]
    assert [(int(r["column"]) - 95, r["score"]) for r in found] == expected.recommend(9)
    assert "table complete" in cli(f"table pca long.csv {flags}", status=1).stderr
    assert cli("table pca wide.csv --json").record["columns"] == 12


def test_a_large_table_starts_from_its_known_cells_alone(rng, monkeypatch):
    table = planted(rng, (80, 90), 3, 0.2, 0.6)[1]
    dense = svdimg.complete(table, rank=3).values
    monkeypatch.setattr("svdimg.linalg.completion._MAX_DENSE_SVD_CELLS", 0)
    assert np.allclose(svdimg.complete(table, rank=3).values, dense, atol=0.01)


def test_a_table_with_no_negative_cell_gets_none():
    table = np.add.outer(np.arange(8.0), np.arange(8.0)) * 1.5 - 1.5
    table[0, 0] = np.nan
    assert svdimg.complete(table).values[0, 0] == 0
