import json
import shlex
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from svdimg._shared.threads import take_over_blas
from svdimg.cli.main import svdimg
from tests.helpers import SAMPLES

# The tests run side by side, as commands under xargs do.
take_over_blas()
# A shell ignores Ctrl-C in a background job, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _close_figures():
    """Once a test has imported pyplot, it keeps the library's figures, and warns of many."""
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture
def blank_figures(monkeypatch):
    """Spare the drawing of PNG figures, for tests that never look at them."""
    monkeypatch.setattr("svdimg.plot.saving._render", lambda draw: np.zeros((8, 8, 3), np.uint8))


@pytest.fixture(scope="session")
def photo():
    return np.asarray(Image.open(SAMPLES / "photo.jpg"))


@pytest.fixture(scope="session")
def camera():
    return np.asarray(Image.open(SAMPLES / "camera.png"))


@pytest.fixture(scope="session")
def faces():
    """130 faces: ten of each person in turn."""
    people = sorted((SAMPLES / "faces").iterdir())
    return np.array([Image.open(person / f"{n}.png") for person in people for n in range(1, 11)])


@pytest.fixture
def small(photo):
    return np.ascontiguousarray(photo[100:140, 200:260])


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def here(tmp_path, monkeypatch, photo):
    """An empty working folder but for a small `photo.jpg`."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(photo[60:180, 200:360]).save("photo.jpg", quality=90)
    return tmp_path


@pytest.fixture
def face_folder(here):
    """`faces/` in the working folder, with three people."""
    for person in ("s5", "s6", "s10"):
        shutil.copytree(SAMPLES / "faces" / person, Path("faces", person))
    return Path("faces")


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


@pytest.fixture
def cli(here):
    """Runs a command line in this process, and checks its exit status."""

    def run(line, *more, status=0):
        arguments = [*shlex.split(line), *map(str, more)]
        result = CliRunner().invoke(svdimg, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        assert "internal error" not in result.stderr
        if "--json" in arguments:
            lines = result.stdout.splitlines()
            result.records = [json.loads(line, parse_constant=_refuse) for line in lines]
            result.record = result.records[0] if lines else None
        return result

    return run
