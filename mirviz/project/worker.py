"""Run slow jobs in another process, where they cannot hold the interpreter lock and can be killed at any moment.

A job is a module-level function; if it is a generator, each thing that it yields is delivered as it comes. One job's
results share one pickle memo, so a block that two steps have in common is sent once and stays one object.

A worker process owns one project. A job whose first argument is a `Project` gets that one if the input is the same, so
that the input is not read again.
"""

import gc
import inspect
import os
import pickle
import shutil
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from queue import SimpleQueue
from tempfile import mkdtemp
from typing import IO, Any

from mirviz.errors import MirvizError, as_error
from mirviz.processes import KILLED, kill_tree

#: With two cores, llc and two workers would otherwise keep the window waiting for one.
_NICENESS = 5
_GONE = f"the background process {KILLED}; try again"


@dataclass(eq=False)
class Job:
    """A function to run in a worker process, with the callbacks for its results."""

    code: Callable[..., Any]
    args: tuple[Any, ...]
    on_result: Callable[[Any], None]
    #: Called last, with the error if there was one. Nothing is called once the job is cancelled.
    on_end: Callable[[MirvizError | None], None]
    #: Called with each result on the worker's thread, before it is delivered.
    prepare: Callable[[Any], None] | None = None
    cancelled: bool = False


class Worker:
    """Runs jobs one after another. `post` gets each callback on the worker's thread, to pass to the window's."""

    def __init__(self, *preload: str, niceness: int = _NICENESS, jobs: "SimpleQueue[Job | None] | None" = None) -> None:
        """Workers that are given one queue of `jobs` each take the next when they are free. Close them together."""
        self.post: Callable[[Callable[[], None]], None] = lambda call: call()
        self._arguments = (str(niceness), *preload)
        self._process: subprocess.Popen[bytes] | None = None
        #: Where the process keeps its temporary files, so that they can be removed when it is killed.
        self._folder = ""
        self._jobs = jobs or SimpleQueue()
        self._running: Job | None = None
        self._closed = False
        self._lock = threading.RLock()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> "subprocess.Popen[bytes]":
        """Start the process ahead of the first job, which would otherwise start it."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._kill()
                with suppress(OSError):  # on a full disk, most jobs still work
                    self._folder = mkdtemp(prefix="mirviz-")
                # -P: a Python file beside the user's input must not be taken for a module.
                command = [sys.executable, "-P", "-m", __name__, self._folder, *self._arguments]
                pipe = subprocess.PIPE
                # A group, not a session: Linux shares the cores out by session, whatever a process's priority.
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=0)
            return self._process

    def submit(self, job: Job) -> Job:
        self._jobs.put(job)
        return job

    def cancel(self, job: Job) -> None:
        with self._lock:
            job.cancelled = True
            if job is self._running:
                self._kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._kill()
        self._jobs.put(None)

    def join(self) -> None:
        """Wait for the worker's thread to end. Call `close` first."""
        self._thread.join()

    def _kill(self) -> None:
        """Kill the process and all that it started, such as llc."""
        if self._process:
            kill_tree(self._process.pid)
            # A large process takes a while to go.
            threading.Thread(target=_clean_up, args=(self._process, self._folder)).start()
            self._process, self._folder = None, ""

    def _serve(self) -> None:
        while job := self._jobs.get():
            with self._lock:
                if job.cancelled or self._closed:
                    continue
                process, self._running = self.start(), job
            try:
                error = self._exchange(job, process)
            except Exception as fault:
                is_gone = isinstance(fault, OSError | EOFError | pickle.UnpicklingError)
                error = MirvizError(_GONE) if is_gone else as_error(fault)
                with self._lock:
                    self._kill()
            with self._lock:
                self._running = None
            self._deliver(job, job.on_end, error)

    def _exchange(self, job: Job, process: "subprocess.Popen[bytes]") -> MirvizError | None:
        assert process.stdin and process.stdout
        # In one write, since after each this thread has to wait for the interpreter lock.
        process.stdin.write(pickle.dumps((job.code, job.args), pickle.HIGHEST_PROTOCOL))
        process.stdin.flush()
        results = pickle.Unpickler(process.stdout)
        while True:
            ended, value = results.load()
            if ended:
                error: MirvizError | None = value
                return error
            if job.prepare:
                job.prepare(value)
            self._deliver(job, job.on_result, value)

    def _deliver(self, job: Job, callback: Callable[[Any], None], value: Any) -> None:
        if not self._closed:
            self.post(lambda: None if job.cancelled or self._closed else callback(value))


def _clean_up(process: "subprocess.Popen[bytes]", folder: str) -> None:
    process.wait()
    shutil.rmtree(folder, ignore_errors=True)


def _work(folder: str, niceness: int, preload: list[str]) -> None:
    if folder:
        os.environ["TMPDIR"] = folder
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the results
    gc.set_threshold(100_000, 20, 100)
    if sys.platform != "win32":
        os.nice(niceness)
    requests: SimpleQueue[tuple[Callable[..., Any], tuple[Any, ...]]] = SimpleQueue()
    for module in preload:
        import_module(module)
    source = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=(source, requests, folder), daemon=True).start()
    project = None
    while True:
        code, args = requests.get()
        if args and hasattr(args[0], "or_earlier"):  # importing `Project` would slow the start of a layout worker
            project = args[0].or_earlier(project)
            args = (project, *args[1:])
        _run(code, args, results)


def _listen(source: IO[bytes], requests: SimpleQueue[Any], folder: str) -> None:
    """Queue the jobs that arrive. The pipe closes when the window ends; then kill the process and its children."""
    try:
        while True:
            requests.put(pickle.load(source))
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    shutil.rmtree(folder, ignore_errors=True)
    kill_tree(os.getpid())


def _run(code: Callable[..., Any], args: tuple[Any, ...], results: IO[bytes]) -> None:
    pickler, error = pickle.Pickler(results, pickle.HIGHEST_PROTOCOL), None
    try:
        outcome = code(*args)
        for value in outcome if inspect.isgenerator(outcome) else [outcome]:
            pickler.dump((False, value))
            results.flush()
    except MirvizError as refusal:
        error = refusal
    except Exception as fault:
        traceback.print_exc()
        error = as_error(fault)
    pickler.dump((True, error))
    results.flush()


if __name__ == "__main__":
    _work(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
