"""One progress bar on a terminal: over the files of a batch, or the stages of a single job."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Quick commands finish before a bar would be of use.
_DELAY, _TICK = 0.5, 0.2
_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}]"


class ProgressBar:
    """Drawn by a thread of its own, so that its clock runs during a long library call."""

    def __init__(self, wanted: bool) -> None:
        self._state = ("working", 0, 1)
        self._bar: Any = None
        self._lock, self._finished = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)
        if wanted and sys.stderr.isatty():
            self._thread.start()

    def update(self, stage: str, done: int, total: int) -> None:
        self._state = (stage, done, total)

    def _draw(self) -> None:
        if self._finished.wait(_DELAY):
            return
        from tqdm import tqdm

        # tqdm's own lock is shared between processes, and is reported as leaked after Ctrl-C.
        tqdm.set_lock(threading.RLock())
        while not self._finished.is_set():
            with self._lock:
                stage, done, total = self._state
                if self._bar is None:
                    self._bar = tqdm(desc=stage, total=total, leave=False, bar_format=_FORMAT)
                self._bar.desc, self._bar.n, self._bar.total = stage, done, total
                self._bar.refresh()
            self._finished.wait(_TICK)

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        with self._lock:
            if self._bar is not None:
                self._bar.clear()
            yield

    def close(self) -> None:
        self._finished.set()
        if self._thread.is_alive():
            self._thread.join()
        if self._bar is not None:
            self._bar.close()
