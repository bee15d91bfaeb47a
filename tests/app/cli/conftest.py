import pytest


@pytest.fixture
def quick(tiny):
    """The start of a command line that transcribes as cheaply as a real model can."""
    return ["transcribe", "-m", tiny, "--device", "cpu", "--beam-size", "1", "-l", "en"]


@pytest.fixture
def transcribe(steno, quick):
    return lambda *arguments, **options: steno(*quick, *arguments, **options)
