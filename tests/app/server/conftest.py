import pytest
from server_support import serve, serve_module  # noqa: F401


@pytest.fixture(scope="session")
def small(shared):
    """A trained Parakeet so small that a request costs next to nothing."""
    return shared("fixtures/parakeet-tdt")


@pytest.fixture(scope="session")
def clip(shared):
    """`clip("en-02")` is a sentence that the small models know."""
    return lambda name: shared(f"fixtures/speech/{name}.flac")


@pytest.fixture(scope="session")
def lecture(clip, ffmpeg, tmp_path_factory):
    """Twenty minutes of sentences: work that is still going on when a test acts."""
    path = tmp_path_factory.mktemp("lecture") / "lecture.wav"
    ffmpeg("-stream_loop", -1, "-i", clip("en-03"), "-t", 1200, "-ar", 8000, path)
    return path
