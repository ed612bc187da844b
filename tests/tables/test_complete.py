from pathlib import Path

import numpy as np
import pytest
from sklearn.impute import KNNImputer

import svdimg


def planted(rng, shape, rank, noise, empty):
    true = rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1]))
    missing = rng.random(shape) < empty
    return true, np.where(missing, np.nan, true + rng.normal(0, noise, shape)), missing


def rms(values):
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
    units, zeros = 10.0 ** np.arange(-4, 5), np.arange(9) * 1000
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
    table[-1] = table[:, -1] = np.nan
    assert np.isfinite(svdimg.complete(table, rank=seed % 3 + 1).values).all()


@pytest.fixture
def ratings(here):
    """Two tastes, with a 0 where a film was not seen."""
    rows = [[f"u{n}", *("5,5,5,1,1" if n % 2 else "1,1,1,5,5").split(",")] for n in range(12)]
    rows[1][2] = rows[1][5] = rows[2][4] = "0"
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


def test_a_blank_column_among_mixed_units_is_not_invented():
    with pytest.raises(svdimg.SvdimgError, match="column 3"):
        svdimg.complete([[1, 200, np.nan], [2, 500, np.nan], [3, 600, np.nan]])
