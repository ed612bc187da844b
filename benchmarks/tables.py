"""Tables: tables.py [u.data], where u.data is the ratings file of MovieLens 100k."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, peer, race, race_heading

import svdimg


def rms(errors: np.ndarray) -> str:
    return f"{np.sqrt(np.mean(errors**2)):.3f}"


def planted(scratch: Path) -> None:
    rng = np.random.default_rng(0)
    true = rng.normal(size=(1000, 5)) @ rng.normal(size=(5, 1700))
    empty = rng.random(true.shape) < 0.94
    table = np.where(empty, np.nan, true + rng.normal(0, 0.5, true.shape))
    source, ours, theirs = (scratch / f"{name}.csv" for name in ("table", "ours", "theirs"))
    np.savetxt(source, table, "%.5g", ",")
    source.write_text(source.read_text().replace("nan", ""))
    race_heading()
    command = [*SVDIMG, "table", "complete", source, "-qfo", ours]
    race(
        "`complete`, 1,000 x 1,700",
        command,
        "`KNNImputer`",
        [*peer("table"), "complete", source, theirs],
        1,
    )
    for rows in (200, 100_000):
        np.savetxt(source, rng.normal(size=(rows, 20)) @ rng.normal(size=(20, 20)), "%.6g", ",")
        command = [*SVDIMG, "table", "pca", source, "-qfo", scratch / "pca"]
        race(
            f"`pca`, {rows:,} x 20",
            command,
            "`PCA`",
            [*peer("table"), "pca", source, scratch / "peer"],
        )
    means = np.nanmean(table, 1, keepdims=True) + np.nanmean(table, 0) - np.nanmean(table)
    fits = {
        "svdimg": np.loadtxt(ours, delimiter=","),
        "KNNImputer": np.loadtxt(theirs, delimiter=","),
    }
    print(
        "\nRMSE:",
        {name: rms((fit - true)[empty]) for name, fit in (fits | {"means": means}).items()},
    )


def million(scratch: Path) -> None:
    rng, source = np.random.default_rng(0), scratch / "ratings.csv"
    users, films = np.divmod(np.sort(rng.choice(6000 * 4000, 10**6, replace=False)), 4000)
    tastes = np.sum(rng.normal(size=(6000, 5))[users] * rng.normal(size=(4000, 5))[films], axis=1)
    ratings = np.rint(3.5 + 0.35 * tastes + rng.normal(0, 0.7, 10**6)).clip(1, 5)
    cells, header = (
        np.transpose([users, films, ratings, 10**9 + users]),
        "userId,movieId,rating,time",
    )
    np.savetxt(source, cells, "%d", ",", header=header, comments="")
    for command in (["recommend"], ["complete", "-f"]):
        cost = cost_of([*SVDIMG, "table", *command, source, "-q"])
        print(f"`{command[0]}`, a million ratings: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB")


def movielens(path: Path) -> None:
    """The split u1 tests on the first 20,000 ratings."""
    users, films, ratings = np.loadtxt(path, int, usecols=(0, 1, 2)).T
    table = np.full((users.max(), films.max()), np.nan)
    table[users[20_000:] - 1, films[20_000:] - 1] = ratings[20_000:]
    filled = svdimg.complete(table).values
    # A film that nobody rated in training gets its user's mean.
    filled = np.where(np.isnan(filled), np.nanmean(filled, axis=1, keepdims=True), filled)
    errors = filled[users - 1, films - 1] - ratings
    print("MovieLens 100k, u1: RMSE", rms(errors[:20_000]))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        planted(Path(folder))
        million(Path(folder))
    for name in sys.argv[1:]:
        movielens(Path(name))
