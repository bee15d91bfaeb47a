import subprocess
import sys
from pathlib import Path

import pytest
from server_support import PROGRAM, serve, serve_module  # noqa: F401

sys.path += [str(Path(__file__).resolve().parents[1] / name) for name in ["cli", "compat", "hub", "realtime"]]


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with the files of tests/faults/write_models.c, which run in milliseconds."""
    folder = tmp_path_factory.mktemp("models")
    subprocess.run([PROGRAM.parents[1] / "tests/write_small_models", folder], check=True)
    return folder


@pytest.fixture
def hub(steno):
    """A mock, from which `steno` downloads. Every repository has one file."""
    from mock_hub import MockHub

    server = MockHub({"model.gguf": bytes(range(256)) * 400})
    steno.env["HF_ENDPOINT"] = server.url
    yield server
    server.close()
