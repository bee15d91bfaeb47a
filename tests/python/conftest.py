"""The Python package, as the build of STENO_BIN holds it. These tests build nothing."""

import importlib.util
import os
import signal
import subprocess
import sys
import threading
import wave
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("STENO_BIN", ROOT / "build/test/bin/steno")).resolve()
PACKAGES = PROGRAM.parents[1] / "python"
IS_BUILT = (PACKAGES / "steno/libsteno_python.so").exists()
sys.path += [str(ROOT / "tests/app"), str(ROOT / "tests/app/hub")]
if IS_BUILT:
    sys.path.insert(0, str(PACKAGES))

# The program's fixtures, less the one that has the package's name.
_specification = importlib.util.spec_from_file_location("app_fixtures", ROOT / "tests/app/conftest.py")
app = importlib.util.module_from_spec(_specification)
_specification.loader.exec_module(app)
ffmpeg, model, play, shared, tiny = app.ffmpeg, app.model, app.play, app.shared, app.tiny


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    """The `steno` program, with whom the package then shares a cache and an environment without a hub."""
    program = app.Steno(PROGRAM, tmp_path)
    for name in os.environ.keys() - program.env.keys():
        monkeypatch.delenv(name)
    for name in ("STENO_CACHE", "HF_HOME", "HF_ENDPOINT"):
        monkeypatch.setenv(name, program.env[name])
    return program


@pytest.fixture(scope="session")
def package():
    return PACKAGES / "steno" if IS_BUILT else app.missing(PACKAGES)


@pytest.fixture(scope="session")
def whisper(tiny, tmp_path_factory):
    import steno

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STENO_CACHE", str(tmp_path_factory.mktemp("cache")))
        return steno.Model(tiny, device="cpu", threads=1)


@pytest.fixture(scope="session")
def hello():
    return ROOT / "samples/hello.wav"


@pytest.fixture(scope="session")
def speech(hello):
    """The first words of that recording, "Good morning, and welcome", as int16 at 16 kHz."""
    with wave.open(str(hello)) as file:
        return np.frombuffer(file.readframes(30_000), np.int16)


@pytest.fixture
def interrupt():
    """`interrupt(condition)` presses Ctrl-C once that holds."""
    previous, ended, threads = signal.signal(signal.SIGINT, signal.default_int_handler), threading.Event(), []

    def watch(condition):
        while not ended.wait(0.01):
            if condition():
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                return

    def start(condition):
        threads.append(threading.Thread(target=watch, args=(condition,)))
        threads[-1].start()

    yield start
    ended.set()
    for thread in threads:
        thread.join()
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def script():
    """`script(code, *arguments)` runs it in a new interpreter, which must end well and print no complaint."""

    def run(code, *arguments, env=None):
        command = [sys.executable, "-X", "dev", "-c", code, *map(str, arguments)]
        variables = os.environ | {"PYTHONPATH": str(PACKAGES), "OPENBLAS_NUM_THREADS": "1"} | (env or {})
        result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run
