"""Real processes: pipes, terminals, signals and limits."""

import io
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import svdimg
from svdimg.cli.shell import expand_wildcards
from tests.helpers import COMMAND, files_in, load, plain_psnr, save

pytestmark = [
    pytest.mark.usefixtures("here"),
    pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell"),
]


def shell(line, **options):
    script = "set -o pipefail; " + line.replace("svdimg", shlex.join(COMMAND))
    return subprocess.run(["bash", "-c", script], capture_output=True, timeout=120, **options)


def on_terminal(*arguments):
    ours, theirs = os.openpty()
    pytest.importorskip("termios").tcsetwinsize(theirs, (24, 100))
    process = subprocess.Popen([*arguments], stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    # Linux reports the end of a terminal as an error.
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):
        while chunk := screen.read(4096):
            shown += chunk
    return process.wait(), shown.decode()


def test_a_pipeline():
    done = shell("cat photo.jpg | svdimg compress - -o - | svdimg decompress - -o -")
    assert done.returncode == 0
    assert plain_psnr(load(io.BytesIO(done.stdout)), load("photo.jpg")) > 33
    assert files_in(".") == ["photo.jpg"]


def test_process_substitution_and_redirection():
    done = shell(
        "svdimg compress <(cat photo.jpg) -o /dev/stdout > a.svd; svdimg info --json - < a.svd"
    )
    assert json.loads(done.stdout)["width"] == 160
    assert b"is an input" in shell("svdimg compress - -r 2 -fo photo.jpg < photo.jpg").stderr


@pytest.mark.parametrize("arguments", ["compress photo.jpg -qo -", "spectrum photo.jpg -q --json"])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("flags", ["-o -", "--json"])
def test_a_full_stdout_gets_one_line(flags):
    done = shell(f"svdimg compress photo.jpg -q {flags} > /dev/full")
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert b"no space" in line


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
def test_odd_names_work_and_stay_text():
    names = [os.fsdecode(b"caf\xe9.jpg"), "-dash.jpg", "$5_$10^.jpg", "照片.jpg", "two\nlines.jpg"]
    for name in names:
        shutil.copy("photo.jpg", name)
    done = shell("find . -name '*.jpg' -print0 | xargs -0 svdimg compress --json")
    assert {json.loads(line)["input"] for line in done.stdout.splitlines()} >= {
        f"./{n}" for n in names
    }
    assert len(done.stderr.splitlines()) == 7
    shutil.copy("photo.jpg", name := "".join(names))
    drawn = subprocess.run([*COMMAND, "spectrum", "-qo", "a.svg", "--", name], capture_output=True)
    assert (drawn.returncode, drawn.stderr) == (0, b"")


def test_a_decoder_adds_no_line_of_its_own():
    save("scan.tif", load("photo.jpg"), compression="tiff_lzw")
    data = Path("scan.tif").read_bytes()
    Path("scan.tif").write_bytes(data[:900] + b"\xff" * 400 + data[1300:])
    [line] = shell("svdimg compress scan.tif").stderr.splitlines()
    assert line.startswith(b"svdimg: scan.tif: damaged")


def test_a_name_that_the_locale_cannot_spell():
    done = shell(
        "svdimg compress photo.jpg -qo 照片.svd; PYTHONIOENCODING=cp1252 svdimg info 照片.svd"
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_jupyters_backend_and_a_users_style_do_no_harm():
    Path("matplotlibrc").write_text("text.usetex: True\n")
    done = shell("MPLBACKEND=not_installed svdimg montage photo.jpg -q -r 2")
    assert (done.returncode, done.stderr) == (0, b"")


def test_binary_data_never_goes_to_a_terminal():
    for output in ("-", "/dev/stdout"):
        status, shown = on_terminal(*COMMAND, "compress", "photo.jpg", "-o", output)
        assert status != 0
        assert "terminal" in shown
        assert "SVD" not in shown


def patched(change):
    """The command, with `change` run first."""
    return [sys.executable, "-c", f"{change}\nfrom svdimg.cli.main import main\nmain()"]


@pytest.mark.slow
def test_long_work_shows_progress_on_a_terminal_only():
    slow = patched(
        "import time, zlib; crc = zlib.crc32; zlib.crc32 = lambda d: time.sleep(1.5) or crc(d)"
    )
    assert "%|" in on_terminal(*slow, "compress", "photo.jpg")[1]
    piped = subprocess.run([*slow, "compress", "photo.jpg", "-f"], capture_output=True)
    assert len(piped.stderr.splitlines()) == 1


def test_a_failed_write_leaves_the_earlier_file():
    Path("photo.svd").write_text("old")
    done = shell("ulimit -f 1; svdimg compress photo.jpg -f")
    assert (done.returncode, done.stderr) == (1, b"svdimg: photo.svd: file too large\n")
    assert (files_in("."), Path("photo.svd").read_text()) == (["photo.jpg", "photo.svd"], "old")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_while_writing_leaves_the_earlier_file(name):
    Path("photo.svd").write_text("old")
    command = patched(f"import os, signal; os.fsync = lambda _: signal.raise_signal(signal.{name})")
    done = subprocess.run([*command, "compress", "photo.jpg", "-f"], capture_output=True)
    assert (done.returncode, done.stderr) == (-getattr(signal, name), b"")
    assert Path("photo.svd").read_text() == "old"
    assert name == "SIGKILL" or files_in(".") == ["photo.jpg", "photo.svd"]


@pytest.mark.slow
@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["terminal", "parent only"])
def test_ctrl_c_ends_a_batch_and_its_workers(photo, send):
    for index in range(40):
        save(f"many/{index}.jpg", np.roll(photo, index, axis=0))
    command = [*COMMAND, "compress", "many", "-j", "2", "-o", "out"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True)
    process.stderr.readline()
    send(process.pid, signal.SIGINT)
    # The pipe closes only when every worker has gone too.
    rest = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    assert all(b" -> " in line for line in rest.splitlines())
    assert 0 < len(files_in("out")) < 40
    assert all(name.endswith(".svd") for name in files_in("out"))


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers through /proc")
def test_a_killed_worker_fails_the_rest_by_name_and_leaves_whole_files(photo):
    for index in range(40):
        save(f"many/{index}.jpg", np.roll(photo, index, axis=0))
    command = [*COMMAND, "compress", "many", "-j", "2", "-o", "out", "-q", "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    first = process.stdout.readline()
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            is_child = int(status.read_text().rpartition(")")[2].split()[1]) == process.pid
            if is_child and b"spawn_main" in status.with_name("cmdline").read_bytes():
                os.kill(int(status.parent.name), signal.SIGKILL)
    rest, errors = process.communicate(timeout=60)
    records = [json.loads(line) for line in (first + rest).splitlines()]
    failed = [record for record in records if "error" in record]
    assert (process.returncode, len(records)) == (1, 40)
    assert {"worker was killed" in record["error"] for record in failed} == {True}
    assert len(errors.splitlines()) == len(failed) == 40 - len(files_in("out"))


def test_an_8_bit_photo_loads_no_library_that_it_does_not_need():
    heavy = "{'tifffile', 'imagecodecs', 'matplotlib', 'scipy'} & set(sys.modules)"
    command = patched(f"import atexit, sys; atexit.register(lambda: print({heavy}))")
    save("photo.png", load("photo.jpg"))
    arguments = ["compress", "photo.jpg", "photo.png", "-q", "-r", "5"]
    assert subprocess.check_output([*command, *arguments]) == b"set()\n"


def test_completion():
    environment = os.environ | {"_SVDIMG_COMPLETE": "bash_complete", "COMP_CWORD": "2"}
    environment["COMP_WORDS"] = "svdimg compress --ene"
    assert subprocess.check_output(COMMAND, env=environment) == b"plain,--energy\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compress - -o a.svd <&-", b"svdimg: -: the stream is closed\n"),
        ("compress photo.jpg -o - >&-", b"svdimg: -: the stream is closed\n"),
        ("spectrum photo.jpg -q --json >&-", b"svdimg: standard output: the stream is closed\n"),
    ],
)
def test_a_closed_stream_that_is_needed_gets_one_line(line, message):
    done = shell(f"svdimg {line}")
    assert (done.returncode, done.stderr) == (1, message)


def test_closed_streams_that_are_not_needed_do_no_harm():
    shutil.copy("photo.jpg", "other.jpg")
    assert shell("svdimg compress photo.jpg other.jpg -j 2 <&- >&- 2>&-").returncode == 0
    assert plain_psnr(svdimg.decompress("other.svd"), load("photo.jpg")) > 33


def test_a_full_temporary_folder_is_named(face_folder, here):
    (scratch := here / "scratch").mkdir()
    command = patched(
        "import resource, svdimg.faces.dataset.reader as f; f.BYTES_IN_MEMORY = 100\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"
    )
    environment = os.environ | {"TMPDIR": str(scratch)}
    done = subprocess.run([*command, "eigenfaces", "faces"], capture_output=True, env=environment)
    [line] = done.stderr.decode().splitlines()
    assert line.startswith(f"svdimg: {scratch}: the temporary folder has no room")


def test_ctrl_c_while_a_worker_starts_ends_the_batch():
    shutil.copy("photo.jpg", "other.jpg")
    command = patched(
        "import os, signal, time, multiprocessing.util as u; spawn = u.spawnv_passfds\n"
        "def interrupted(path, arguments, files):\n"
        "    child = spawn(path, arguments, files)\n"
        "    if 'spawn_main' in str(arguments):\n"
        "        time.sleep(0.4); os.killpg(0, signal.SIGINT); time.sleep(0.4)\n"
        "    return child\n"
        "u.spawnv_passfds = interrupted"
    )
    arguments = [*command, "compress", "photo.jpg", "other.jpg", "-j", "2"]
    done = subprocess.run(arguments, capture_output=True, start_new_session=True, timeout=60)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")
    assert files_in(".") == ["other.jpg", "photo.jpg"]


def test_on_windows_only_stars_and_question_marks_are_wildcards():
    for name in ("photo[1].jpg", "photo1.jpg", "out1.png", "trip [2020]/a.jpg"):
        save(name, np.zeros((1, 1), "u1"))
    kept = ["photo[1].jpg", "-o", "out[1].png", "none*.png"]
    assert expand_wildcards(kept) == kept
    assert expand_wildcards(["photo?.jpg", "trip [2020]/*.jpg"]) == [
        "photo1.jpg",
        "trip [2020]/a.jpg",
    ]


@pytest.mark.slow
def test_figures_are_drawn_without_pyplot(face_folder):
    loaded = "print('matplotlib.pyplot' in sys.modules)"
    command = patched(f"import atexit, sys; atexit.register(lambda: {loaded})")
    for arguments in ("spectrum photo.jpg", "montage photo.jpg", "eigenfaces faces"):
        assert subprocess.check_output([*command, *arguments.split(), "-q"]) == b"False\n"


@pytest.mark.parametrize("command", ["denoise --noise 5", "inpaint --mask mask.png"])
def test_a_restored_picture_goes_from_a_pipe_to_a_pipe(command):
    save("mask.png", np.eye(120, 160, dtype="u1") * 255)
    done = shell(f"svdimg {command} - < photo.jpg")
    assert plain_psnr(load(io.BytesIO(done.stdout)), load("photo.jpg")) > 30


@pytest.mark.slow
def test_workers_that_are_stopped_while_they_send_a_result_do_not_hang_the_command():
    script = "from svdimg.cli.runner.pool import in_processes\n"
    script += "for _ in range(3):\n"
    script += "    results = in_processes(bytes, [30_000_000] * 9, 2)\n"
    script += "    next(results), next(results), results.close()\n"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_worker_that_is_killed_while_it_sends_a_result_does_not_hang_the_command():
    script = """
        import multiprocessing.connection, os, signal
        from svdimg.cli.runner.pool import in_processes

        def die_halfway(connection, data):
            os.write(connection.fileno(), data[: len(data) // 2])
            signal.raise_signal(signal.SIGKILL)

        def work(item):
            if item == 3:
                multiprocessing.connection.Connection._send = die_halfway
            return item

        if __name__ == "__main__":
            list(in_processes(work, range(9), 2))
    """
    Path("script.py").write_text(textwrap.dedent(script))
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, timeout=30)
    assert done.stderr.endswith(b"a worker was killed, perhaps for memory\n")
