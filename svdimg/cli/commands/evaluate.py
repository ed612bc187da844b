"""`svdimg face evaluate`."""

from contextlib import ExitStack
from dataclasses import asdict, dataclass

import click

from svdimg.cli import options
from svdimg.cli.commands import face_input
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job, identities
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.errors import SvdimgError, blaming
from svdimg.faces.evaluate import cross_validate, evaluate_on
from svdimg.faces.views import Features
from svdimg.io.folders import list_folder
from svdimg.units import count_text, printable

MOST_CONFUSIONS = 5


@dataclass(frozen=True)
class _Evaluate:
    test: str | None
    features: Features
    size: tuple[int, int] | None
    seed: int

    def __call__(self, job: Job) -> Outcome:
        listing = list_folder(job.source, recursive=True, leave_out=self.test)
        with ExitStack() as stack:
            train = stack.enter_context(face_input.faces_in(listing, self.size))
            names, notices = train.people, train.notices
            if self.test is None:
                result = cross_validate(train.faces, names, self.features, self.seed)
            else:
                with blaming(self.test):
                    held_out = list_folder(self.test, recursive=True, leave_out=job.source)
                    size = train.faces.shape[2], train.faces.shape[1]
                    test = stack.enter_context(face_input.faces_in(held_out, size))
                if identities(train.paths) & identities(test.paths):
                    raise SvdimgError("it shares files with the training folder", self.test)
                test_names, notices = test.people, notices + test.notices
                result = evaluate_on(train.faces, names, test.faces, test_names, self.features)
        if result.untested:
            notices.append(
                f"left out {count_text(result.untested, 'image')} with none to learn from"
            )
        lines = [
            f"accuracy {result.accuracy:.1%} on {result.tested} images of {result.people} people"
        ]
        lines += [
            printable(f"  {true} taken for {named}: {count}")
            for true, named, count in result.confusions[:MOST_CONFUSIONS]
        ]
        confusions = [
            dict(zip(("person", "named", "count"), c, strict=True)) for c in result.confusions
        ]
        return Outcome(asdict(result) | {"confusions": confusions}, notices=notices, lines=lines)


@click.command()
@click.argument("folder", type=options.PATH)
@click.option("--test", type=options.PATH, help="Test on this folder, and train on all of FOLDER.")
@face_input.features
@face_input.resize
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Chooses the five folds.")
@options.settings(writes=False)
def evaluate(
    folder: str,
    test: str | None,
    features: Features,
    resize: tuple[int, int] | None,
    seed: int,
    settings: Settings,
) -> None:
    """Measure how often held-out faces are named correctly, by cross-validation.

    \b
    Example:
      svdimg face evaluate faces/ --features pixels
    """
    run(_Evaluate(test, features, resize, seed), plan_printing([folder], settings), settings)
