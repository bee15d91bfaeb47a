"""From a model's name to an open model: the download, the device and the load, all of them interruptible."""

import atexit
import ctypes
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ._calls import LOG, LONGEST_WAIT, Handle, call, forward_log, logger, take_text
from ._native import (
    PATH,
    bridge_download_callback,
    cancel_callback,
    library,
    steno_log_callback,
    steno_model_options,
    steno_probe_callback,
    steno_runtime_options,
    steno_status,
)
from ._options import to_path

# A first start takes seconds, even with a slow compiler on a busy machine.
PROBE_SECONDS = 120
# A process that is stuck inside a kernel driver does not end even when it is killed.
KILL_SECONDS = 2

Result = TypeVar("Result")

# The loader unloads a driver with its last user, and NVIDIA's does not survive that many times.
_first_gpu_runtime: list[Handle] = []


def _run_interruptibly(work: Callable[[threading.Event], Result]) -> Result:
    """Runs `work` on another thread, where its callbacks meet no signal. Ctrl-C sets its event."""
    stop, done, outcome = threading.Event(), threading.Event(), Future[Result]()

    def run() -> None:
        try:
            outcome.set_result(work(stop))
        except BaseException as error:
            outcome.set_exception(error)
        done.set()

    thread = threading.Thread(target=run, name="steno-load")
    try:
        thread.start()
        while not done.wait(LONGEST_WAIT):
            forward_log()
    finally:
        stop.set()
        if thread.is_alive():
            thread.join()
    return outcome.result()


def _find_model(name: str | os.PathLike[str], offline: bool, stop: threading.Event) -> bytes:
    reported = None

    def on_progress(done: int, total: int) -> None:
        nonlocal reported
        tenths = 10 * done // total if total else -1
        if tenths != reported and total:
            logger.info("downloading %s: %d of %d MB", name, done // 10**6, total // 10**6)
        elif tenths != reported:
            logger.info("waiting for another download of %s", name)
        reported = tenths

    path = ctypes.c_char_p()
    callbacks = bridge_download_callback(on_progress), cancel_callback(lambda _: stop.is_set())
    call(library.bridge_find_model, path, to_path(name), offline, *callbacks)
    return take_text(path)


def download_model(model: str | os.PathLike[str]) -> Path:
    """Puts a model into the cache unless it is there, as `steno models pull` does, and gives its path."""
    return Path(os.fsdecode(_run_interruptibly(functools.partial(_find_model, model, False))))


def _probe_in_child(request: bytes, stop: threading.Event) -> steno_status:
    if not sys.executable or getattr(sys, "frozen", False):  # there is no interpreter to start
        return steno_status.ERROR_IO
    command = [sys.executable, "-P", "-S", str(Path(__file__).with_name("_probe.py")), str(PATH)]
    nowhere = subprocess.DEVNULL
    try:
        # In a session of its own, since its death by Ctrl-C would count against the driver.
        child = subprocess.Popen(
            [*command, request], stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
    except OSError:
        return steno_status.ERROR_IO
    deadline = time.monotonic() + PROBE_SECONDS
    while child.poll() is None and not stop.wait(0.005) and time.monotonic() < deadline:
        pass
    child.kill()
    with suppress(subprocess.TimeoutExpired):
        child.wait(KILL_SECONDS)
    if stop.is_set():
        return steno_status.ERROR_CANCELLED
    return steno_status.ERROR_IO if (child.returncode or 0) > 0 else steno_status.OK


@functools.cache
def _spare_folder() -> str:
    folder = tempfile.mkdtemp(prefix="steno-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _cache_folder(may_probe: bool) -> bytes | None:
    """A probe answers through it, so where it cannot be written, as in many containers, another stands in."""
    found = ctypes.c_char_p()
    library.bridge_find_runtime_cache(found)
    usual = take_text(found) or None
    if not may_probe:
        return usual
    with suppress(OSError):
        if usual:
            Path(os.fsdecode(usual)).mkdir(parents=True, exist_ok=True)
            if os.access(usual, os.W_OK | os.X_OK):
                return usual
    with suppress(OSError):
        return to_path(_spare_folder())
    return usual


def _open_runtime(options: steno_runtime_options, stop: threading.Event) -> Handle:
    """The probe is called for as long as models are opened, so `options` must outlive that."""
    options.log = ctypes.cast(library.bridge_log_add, steno_log_callback)
    options.log_user = LOG
    options.cache_folder = _cache_folder(may_probe=options.device != b"cpu")
    options.probe = steno_probe_callback(lambda _, request: _probe_in_child(request, stop))
    return Handle("runtime", library.steno_runtime_open, library.steno_runtime_close, options)


def load_model(
    name: str | os.PathLike[str],
    offline: bool,
    runtime_options: steno_runtime_options,
    options: steno_model_options,
) -> Handle:
    def load(stop: threading.Event) -> Handle:
        runtime = _open_runtime(runtime_options, stop)  # first: a wrong device should not cost a download
        try:
            path = _find_model(name, offline, stop)
            options.is_cancelled = cancel_callback(lambda _: stop.is_set())
            with runtime.use() as options.runtime:
                model = Handle("model", library.steno_model_open, library.steno_model_close, path, options)
            with model.use() as pointer:
                if library.steno_model_get_info(pointer).contents.tier and not _first_gpu_runtime:
                    _first_gpu_runtime.append(runtime)
            return model
        finally:
            if runtime not in _first_gpu_runtime:
                runtime.close()

    return _run_interruptibly(load)
