"""Who gets threads. Whether that is fast is for benchmarks/crowd.py."""

import threading

import pytest
from threadpoolctl import threadpool_info

from svdimg._shared import threads as parallel


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    monkeypatch.setattr(parallel, "_taken_over", [4])
    monkeypatch.setattr(parallel, "_found", {})


@pytest.mark.usefixtures("four_cores")
@pytest.mark.parametrize(("probes", "threads"), [([1] * 5, 1), ([2, 3, 1, 2, 2], 3), ([1, 4], 4)])
def test_the_blas_gets_the_free_cores_for_a_large_call_only(monkeypatch, probes, threads):
    answers = iter(probes)
    monkeypatch.setattr(parallel, "_cores_given", lambda _: next(answers))
    with parallel.blas_on_free_cores(10**6):
        assert blas_threads() == {1}
    for _ in range(2):  # the second call has no answers left to ask for
        with parallel.blas_on_free_cores(10**12):
            assert blas_threads() == {threads}
    assert blas_threads() == {1}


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
