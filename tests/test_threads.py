"""Who gets threads. Whether that is fast is for benchmarks/crowd.py."""

import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from svdimg._shared import threads as parallel
from tests.helpers import COMMAND


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    monkeypatch.setattr(parallel, "_threads_taken_over", 4)


@pytest.mark.usefixtures("four_cores")
def test_the_blas_gets_all_threads_for_a_large_call_only():
    with parallel.threaded_blas(10**6):
        assert blas_threads() == {1}
    with parallel.threaded_blas(10**12):
        assert blas_threads() == {4}
    assert blas_threads() == {1}


@pytest.mark.slow
def test_a_large_svd_gives_the_same_bytes_on_a_busy_machine(tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(700, 900)))
    line = [*COMMAND, "factors", str(tmp_path / "a.npy"), "-qo", "-"]
    # Without the one thread that the tests themselves are given.
    environment = {name: value for name, value in os.environ.items() if "_THREADS" not in name}
    alone = subprocess.check_output(line, env=environment)
    with ThreadPoolExecutor(3) as pool:
        together = pool.map(lambda _: subprocess.check_output(line, env=environment), range(3))
    assert set(together) == {alone}


@pytest.mark.usefixtures("four_cores")
def test_threads_keep_the_order_and_start_no_more_of_their_own():
    def inner(number):
        threads = parallel.map_threads(lambda _: threading.get_ident(), range(3), "inner")
        return number, {*threads} == {threading.get_ident()} != {threading.main_thread().ident}

    assert parallel.map_threads(inner, range(50), "outer") == [(n, True) for n in range(50)]


@pytest.mark.usefixtures("four_cores")
def test_few_results_wait_to_be_taken():
    started = []
    results = parallel.imap_threads(started.append, range(1000), "work")
    next(results)
    results.close()
    assert len(started) < 30
