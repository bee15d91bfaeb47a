import functools

import pytest
from server_support import serve, serve_module  # noqa: F401


@pytest.fixture(scope="session")
def nemotron(shared):
    return shared("fixtures/nemotron")


@pytest.fixture(scope="session")
def both_models(nemotron, shared):
    """The options that serve a model of each kind, on both ports."""
    parakeet = shared("fixtures/parakeet-tdt")
    return ["-m", f"nemotron={nemotron}", "-m", f"parakeet={parakeet}", "--wyoming-port", 0]


@pytest.fixture(scope="module")
def server(serve_module, both_models):  # noqa: F811
    return serve_module(*both_models)


@pytest.fixture(scope="session")
def clip(shared, ffmpeg, tmp_path_factory):
    """`clip("en-02")` is the raw audio of a sentence that the small models know."""

    @functools.cache
    def decode(name, rate=16000, encoding="s16le", channels=1):
        raw = tmp_path_factory.mktemp("clip") / name
        ffmpeg(
            "-i", shared(f"fixtures/speech/{name}.flac"), "-f", encoding, "-ar", rate, "-ac", channels, raw
        )
        return raw.read_bytes()

    return decode
