"""One progress bar on a terminal: over the files of a batch, or the stages of a single job."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_DELAY_SECONDS = 0.5  # quick commands finish before a bar would be of use
_REFRESH_SECONDS = 0.2
_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}]"


class ProgressBar:
    """A bar that a thread of its own draws, so that its clock runs during a long library call."""

    def __init__(self, enabled: bool) -> None:
        """Start the drawing thread, if the bar is `enabled` and stderr is a terminal."""
        self._state = ("working", 0, 1)
        self._bar: Any = None
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._draw_until_closed, daemon=True)
        if enabled and sys.stderr.isatty():
            self._thread.start()

    def update(self, stage: str, done: int, total: int) -> None:
        """Set what the bar shows when it is next drawn."""
        self._state = (stage, done, total)

    def _draw_until_closed(self) -> None:
        """Wait a moment, and then redraw the bar at intervals until it is closed."""
        if self._finished.wait(_DELAY_SECONDS):
            return
        from tqdm import tqdm

        # tqdm's own lock is shared between processes, and is reported as leaked after Ctrl-C.
        tqdm.set_lock(threading.RLock())
        while not self._finished.is_set():
            with self._lock:
                stage, done, total = self._state
                if self._bar is None:
                    self._bar = tqdm(desc=stage, total=total, leave=False, bar_format=_FORMAT)
                self._bar.desc = stage
                self._bar.n = done
                self._bar.total = total
                self._bar.refresh()
            self._finished.wait(_REFRESH_SECONDS)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Erase the bar and keep it from being drawn inside the block, which may then print."""
        with self._lock:
            if self._bar is not None:
                self._bar.clear()
            yield

    def close(self) -> None:
        """Stop the drawing thread, and erase the bar."""
        self._finished.set()
        if self._thread.is_alive():
            self._thread.join()
        if self._bar is not None:
            self._bar.close()
