"""Runs jobs on all cores or on a Dask cluster, and keeps each result on disk."""

import hashlib
import inspect
import json
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import runs
from tqdm import tqdm


class Runner:
    """A result is filed under everything that could change it: the library, the instruction set,
    the source of the runs, the function and its arguments."""

    def __init__(self, executor: Executor, context: str, folder: Path) -> None:
        self._executor = executor
        self._context = context
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def map(self, title: str, run: Callable[..., Any], jobs: Iterable[Sequence[Any]]) -> list[Any]:
        """Gives run(*job) for each job, and computes only those that are not on disk."""
        filed = [(self._path(run, job), job) for job in jobs]
        pending = {
            self._executor.submit(run, *job): path for path, job in filed if not path.exists()
        }
        done = len(filed) - len(pending)
        try:
            for future in tqdm(
                as_completed(pending),
                title,
                len(filed),
                initial=done,
                unit=" runs",
                disable=not pending,
            ):
                _store(pending[future], future.result())
        finally:
            for future in pending:
                future.cancel()
        return [json.loads(path.read_text()) for path, _ in filed]

    def _path(self, run: Callable[..., Any], job: Sequence[Any]) -> Path:
        key = json.dumps([self._context, run.__name__, job])
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"


@contextmanager
def open_runner(folder: Path, scheduler: str | None, *more: ModuleType) -> Iterator[Runner]:
    """`more` are the modules that the jobs need beside `runs`, each after those that it imports."""
    modules = runs, *more
    source = "".join(map(inspect.getsource, modules))
    if scheduler is None:
        # Ctrl-C is for this process, which then cancels what has not started.
        quiet = signal.SIGINT, signal.SIG_IGN
        cores = len(os.sched_getaffinity(0))
        with ProcessPoolExecutor(cores, initializer=_set_signal, initargs=quiet) as pool:
            yield Runner(pool, runs.describe_build() + source, folder)
        return
    from distributed import Client

    with Client(scheduler) as client:
        client.wait_for_workers(1)
        for module in modules:
            client.upload_file(module.__file__)
        builds = set(client.run(runs.describe_build).values())
        if len(builds) != 1:
            raise SystemExit("The workers differ in their libqrl build or their instruction set.")
        yield Runner(client.get_executor(), builds.pop() + source, folder)


def _set_signal(number: int, handler: Any) -> None:
    signal.signal(number, handler)


def _store(path: Path, result: Any) -> None:
    """An interrupted write leaves no file under the result's name."""
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.write_text(json.dumps(result))
    partial.replace(path)
