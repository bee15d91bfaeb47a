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
