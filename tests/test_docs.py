import doctest
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pytest

import svdimg
from svdimg.cli.main import svdimg as root
from tests.helpers import ROOT, SAMPLES

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)


@pytest.fixture
def samples_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES / "faces", "faces")
    for name in ("photo.jpg", "camera.png"):
        shutil.copy(SAMPLES / name, name)


def without_numbers(text):
    """Its lines, less the digits that may differ from one machine to the next."""
    return re.sub(r"[\d.]*\d", "#", text).splitlines()


def commands(group=root, prefix="svdimg"):
    yield prefix, group
    for name in group.list_commands(None) if isinstance(group, click.Group) else ():
        yield from commands(group.get_command(None, name), f"{prefix} {name}")


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if EXAMPLE.search(text)])
@pytest.mark.slow
def test_the_examples_run(page, samples_here):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code, shown in EXAMPLE.findall(TEXTS[page]):
        runner = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        options = {"env": os.environ | {"PATH": path}, "capture_output": True}
        done = subprocess.run([*runner, "-c", code], **options)
        assert done.returncode == 0, done.stderr
        printed = without_numbers((done.stdout + done.stderr).decode())
        assert [line for line in without_numbers(shown) if line not in printed] == []


@pytest.mark.parametrize(
    ("name", "command"), list(commands()), ids=[name for name, _ in commands()]
)
def test_every_command_is_documented_and_has_examples_that_parse(cli, name, command):
    examples = re.findall(
        r"^ {4}svdimg (.*)", cli(f"{name.removeprefix('svdimg')} --help").stdout, re.M
    )
    assert examples
    if not isinstance(command, click.Group):
        assert f"`{name} " in TEXTS["commands.md"]
        for example in examples:
            command.make_context(name, shlex.split(example)[name.count(" ") :])


def test_every_public_name_is_documented():
    for name in svdimg.__all__:
        assert callable(getattr(svdimg, name))
        assert re.search(rf"[`.]{name}\b", TEXTS["python.md"])


FUNCTIONS = [f for name in svdimg.__all__ if inspect.isfunction(f := getattr(svdimg, name))]


@pytest.mark.parametrize(
    "function",
    [*FUNCTIONS, svdimg.FaceModel.reconstruct, svdimg.Gallery.identify],
    ids=lambda function: function.__name__,
)
@pytest.mark.slow
def test_a_docstring_explains_each_parameter_and_its_example_runs(function, samples_here):
    text = inspect.getdoc(function)
    assert "Returns\n---" in text
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind != parameter.VAR_KEYWORD and name != "self":
            assert re.search(rf"^(\w+, )?{name}(, \w+)? : ", text, re.M), name
    example = doctest.DocTestParser().get_doctest(text, {"svdimg": svdimg, "np": np}, "", "", 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", EXAMPLE.sub("", TEXTS[page]))
    assert [t for t in targets if not (PAGES[page].parent / t).exists()] == []
    for target, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)\)", TEXTS[page]):
        headings = re.findall(r"^#+ (.*)", TEXTS[Path(target).name or page], re.M)
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"^python3 .*pytest.*", TEXTS["README.md"], re.M)
    assert command in (ROOT / ".ci/run").read_text()
