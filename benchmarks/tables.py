"""Measures the table commands: tables.py [u.data], the ratings file of MovieLens 100k."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, peer, race, race_heading

import svdimg

TRUE_RANK = 5  # of the synthetic tables
SPARSE_SHAPE = (1000, 1700)
EMPTY_SHARE = 0.94
NOISE = 0.5
PCA_ROW_COUNTS = (200, 100_000)
PCA_COLUMNS = 20

USER_COUNT = 6000
FILM_COUNT = 4000
RATING_COUNT = 10**6
MEAN_RATING = 3.5
TASTE_WEIGHT = 0.35
RATING_NOISE = 0.7
FIRST_TIMESTAMP = 10**9

# MovieLens's split u1 tests on the first 20,000 ratings, and trains on the others.
U1_TEST = slice(20_000)
U1_TRAIN = slice(20_000, None)


def rmse_text(errors: np.ndarray) -> str:
    """Return the root mean square of `errors`, to three decimals."""
    return f"{np.sqrt(np.mean(errors**2)):.3f}"


def race_completion(scratch: Path, rng: np.random.Generator) -> dict[str, str]:
    """Print the cost of filling a noisy low-rank table, and return each method's RMSE by name."""
    row_count, column_count = SPARSE_SHAPE
    true = rng.normal(size=(row_count, TRUE_RANK)) @ rng.normal(size=(TRUE_RANK, column_count))
    is_empty = rng.random(true.shape) < EMPTY_SHARE
    table = np.where(is_empty, np.nan, true + rng.normal(0, NOISE, true.shape))
    source = scratch / "table.csv"
    np.savetxt(source, table, fmt="%.5g", delimiter=",")
    source.write_text(source.read_text().replace("nan", ""))

    our_output = scratch / "ours.csv"
    their_output = scratch / "theirs.csv"
    ours = [*SVDIMG, "table", "complete", source, "-qfo", our_output]
    theirs = [*peer("table"), "complete", source, their_output]
    race(f"`complete`, {row_count:,} x {column_count:,}", ours, "`KNNImputer`", theirs, repeats=1)

    row_means = np.nanmean(table, axis=1, keepdims=True)
    fits = {
        "svdimg": np.loadtxt(our_output, delimiter=","),
        "KNNImputer": np.loadtxt(their_output, delimiter=","),
        "means": row_means + np.nanmean(table, axis=0) - np.nanmean(table),
    }
    return {name: rmse_text((fit - true)[is_empty]) for name, fit in fits.items()}


def race_pca(scratch: Path, rng: np.random.Generator) -> None:
    """Print the cost of the PCA of a short table and of a long one."""
    source = scratch / "table.csv"
    ours = [*SVDIMG, "table", "pca", source, "-qfo", scratch / "pca"]
    theirs = [*peer("table"), "pca", source, scratch / "peer"]
    for row_count in PCA_ROW_COUNTS:
        independent = rng.normal(size=(row_count, PCA_COLUMNS))
        mixing = rng.normal(size=(PCA_COLUMNS, PCA_COLUMNS))
        np.savetxt(source, independent @ mixing, fmt="%.6g", delimiter=",")
        race(f"`pca`, {row_count:,} x {PCA_COLUMNS}", ours, "`PCA`", theirs)


def measure_many_ratings(scratch: Path) -> None:
    """Print the cost of `recommend` and `complete` on synthetic ratings in long form."""
    rng = np.random.default_rng(0)
    rated_cells = np.sort(rng.choice(USER_COUNT * FILM_COUNT, RATING_COUNT, replace=False))
    users, films = np.divmod(rated_cells, FILM_COUNT)
    user_factors = rng.normal(size=(USER_COUNT, TRUE_RANK))
    film_factors = rng.normal(size=(FILM_COUNT, TRUE_RANK))
    tastes = np.sum(user_factors[users] * film_factors[films], axis=1)
    noise = rng.normal(0, RATING_NOISE, RATING_COUNT)
    ratings = np.rint(MEAN_RATING + TASTE_WEIGHT * tastes + noise).clip(1, 5)

    source = scratch / "ratings.csv"
    lines = np.transpose([users, films, ratings, FIRST_TIMESTAMP + users])
    header = "userId,movieId,rating,time"
    np.savetxt(source, lines, fmt="%d", delimiter=",", header=header, comments="")
    for command in (["recommend"], ["complete", "-f"]):
        cost = cost_of([*SVDIMG, "table", *command, source, "-q"])
        print(f"`{command[0]}`, a million ratings: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB")


def measure_movielens(path: Path) -> None:
    """Print the RMSE on the split u1 of the MovieLens ratings at `path`."""
    user_ids, film_ids, ratings = np.loadtxt(path, int, usecols=(0, 1, 2)).T
    users = user_ids - 1
    films = film_ids - 1
    table = np.full((user_ids.max(), film_ids.max()), np.nan)
    table[users[U1_TRAIN], films[U1_TRAIN]] = ratings[U1_TRAIN]
    filled = svdimg.complete(table).values
    # A film that nobody rated in training gets its user's mean.
    filled = np.where(np.isnan(filled), np.nanmean(filled, axis=1, keepdims=True), filled)
    errors = filled[users, films] - ratings
    print("MovieLens 100k, u1: RMSE", rmse_text(errors[U1_TEST]))


def main(*movielens_paths: Path) -> None:
    """Print the figures for the synthetic tables, and for MovieLens if its file is given."""
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as scratch:
        race_heading()
        errors = race_completion(Path(scratch), rng)
        race_pca(Path(scratch), rng)
        print("\nRMSE:", errors)
        measure_many_ratings(Path(scratch))
    for path in movielens_paths:
        measure_movielens(path)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
