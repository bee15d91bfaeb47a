"""What every test of the `steno` program needs: the program, real models and recordings."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from gpu_support import gpu, play  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]


def missing(what):
    """Skips the test for want of a tool or model; under CI that is a failure instead."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing")


class Steno:
    """The program, with a cache and a working folder of the test's own."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.cache = folder / "cache"
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("HF_") and not name.lower().endswith("_proxy")
        }
        # No test may reach a real hub: the tests of downloads name their own.
        self.env = inherited | {
            "STENO_CACHE": str(self.cache),
            "HF_HOME": str(folder / "huggingface"),
            "HF_ENDPOINT": "none://",
        }

    def _launch(self, how, arguments, env, options):
        command = [self.program, *(a if isinstance(a, bytes) else str(a) for a in arguments)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder}
        if "input" not in options:
            streams["stdin"] = subprocess.DEVNULL
        return how(command, env=self.env | (env or {}), **(streams | options))

    def start(self, *arguments, env=None, **options):
        """A `Popen` whose output is piped, as bytes."""
        return self._launch(subprocess.Popen, arguments, env, options)

    def __call__(self, *arguments, status=0, env=None, **options):
        """Runs to the end and checks the exit status. `input` is bytes; what it prints must be UTF-8."""
        result = self._launch(subprocess.run, arguments, env, {"timeout": 300} | options)
        result.stdout = (result.stdout or b"").decode()
        result.stderr = (result.stderr or b"").decode()
        assert result.returncode == status, result.stderr
        return result


@pytest.fixture
def steno(tmp_path, tmp_path_factory, request):
    program = Path(os.environ.get("STENO_BIN", ROOT / "build/test/bin/steno")).resolve()
    if not program.is_file():
        missing(f"the program {program} (STENO_BIN)")
    steno = Steno(program, tmp_path)
    # Other tests are the same on every machine, and spared the leaks of drivers that `auto` only looks at.
    has_driver = "vulkan" in request.node.name
    steno.env["STENO_RUNTIME_CACHE"] = str(tmp_path_factory.getbasetemp() / f"gpu-cache-{has_driver}")
    if not has_driver:
        steno.env["VK_DRIVER_FILES"] = str(tmp_path / "no-driver.json")
    return steno


@pytest.fixture(scope="session")
def model():
    """`model("whisper-tiny")` is the Hugging Face folder of that real model."""

    def find(name):
        folder = os.environ.get("STENO_TEST_MODELS")
        if not folder or not Path(folder, name).is_dir():
            missing(f"the model {name} (STENO_TEST_MODELS)")
        return Path(folder, name).resolve()

    return find


@pytest.fixture(scope="session")
def tiny(model):
    return model("whisper-tiny")


@pytest.fixture(scope="session")
def shared():
    """`shared("speech/en")` is that path in the `shared` folder beside the repository, else a skip."""

    def find(relative):
        path = ROOT.parent / "shared" / relative
        if not path.exists():
            pytest.skip(f"{path} is not there")
        return path

    return find


@pytest.fixture(scope="session")
def ffmpeg():
    """`ffmpeg("-i", source, target)` runs that program quietly."""
    program = shutil.which("ffmpeg") or missing("ffmpeg")

    def run(*arguments):
        subprocess.run([program, "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)

    return run
