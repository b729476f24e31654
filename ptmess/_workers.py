"""Threads for the compiled loops, with one progress bar for a whole job."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from ptmess._errors import PtmessError, is_whole

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_QUIET_SECONDS = 2.0
# A task that copies this many rows several times takes hundreds of megabytes.
_MOST_ROWS_SIDE_BY_SIDE = 600_000
# NumPy's calls on fewer rows are so short that threads only queue for the interpreter.
_FEWEST_ROWS_SIDE_BY_SIDE = 5000


@cache
def _n_cores() -> int:
    return joblib.cpu_count()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> Any:
    """A context for work that has threads of its own. BLAS's would compete with them, and change its rounding."""
    return _thread_pools().limit(limits=1, user_api="blas")


def thread_count(n_jobs: Any) -> int:
    """As in joblib, -1 is every core and -2 all but one. None is every core too."""
    if n_jobs is None:
        return _n_cores()
    if not is_whole(n_jobs) or n_jobs == 0:
        raise PtmessError(f"n_jobs must be a positive whole number, or -1 for every core, not {n_jobs!r}.")
    return int(n_jobs) if int(n_jobs) > 0 else max(_n_cores() + 1 + int(n_jobs), 1)


def progress_bar(*, disable: bool = False, **options: Any) -> Any:
    """A bar that appears only once the job has proved long, and never in a program without a console."""
    return tqdm(disable=disable or sys.stderr is None, delay=_QUIET_SECONDS, leave=False, miniters=0, **options)


def run_jobs(jobs: Sequence[Any]) -> Iterable[Any]:
    """The answers of joblib's delayed calls, in order: as they come, if the user's backend can stream them."""
    backend, _ = joblib.parallel.get_active_backend()
    return joblib.Parallel(return_as="generator" if backend.supports_return_generator else "list")(jobs)


@dataclass(frozen=True)
class Workers:
    n_threads: int = 1
    pool: ThreadPoolExecutor | None = None
    bar: Any = None

    def map(self, task: Callable[[Item], Answer], items: Sequence[Item], stage: str = "") -> list[Answer]:
        """The answers, in order. Tasks should be short, as Ctrl-C waits for the running ones."""
        answers = self.pool.map(task, items) if self.pool and len(items) > 1 else map(task, items)
        return list(self.shown(answers, len(items), stage))

    def shares(self, total: int, per_thread: int = 1, fewest: int = 1) -> list[slice]:
        """range(total) in equal blocks, `per_thread` for each thread, unless they would be smaller than `fewest`."""
        return blocks(total, max(-(-total // (per_thread * self.n_threads)), fewest))

    def for_rows(self, n_rows: int) -> "Workers":
        """For NumPy tasks that each copy `n_rows` rows: if those are few, or very many, one task runs at a time."""
        return self if _FEWEST_ROWS_SIDE_BY_SIDE <= n_rows <= _MOST_ROWS_SIDE_BY_SIDE else replace(self, pool=None)

    def shown(self, steps: Iterator[Item], total: int, stage: str) -> Iterator[Item]:
        """Pass the steps on, and count them on the bar."""
        counted = stage and self.bar is not None and not self.bar.disable
        if counted:
            self.bar.set_description(stage, refresh=False)
            self.bar.total, self.bar.n, self.bar.last_print_n = total, 0, 0
        for step in steps:
            yield step
            if counted:
                self.bar.update()


ONE_THREAD = Workers()


@contextmanager
def start_workers(n_jobs: Any, progress: bool = False) -> Iterator[Workers]:
    n_threads = thread_count(n_jobs)
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(n_threads) if n_threads > 1 else None
        if pool:
            stack.callback(pool.shutdown, cancel_futures=True)
        bar = stack.enter_context(progress_bar(total=1, bar_format="{l_bar}{bar}| {elapsed}")) if progress else None
        yield Workers(n_threads, pool, bar)


def blocks(total: int, size: int) -> list[slice]:
    """Consecutive slices that cover range(total); one empty slice if there is nothing."""
    return [slice(start, min(start + size, total)) for start in range(0, max(total, 1), size)]
