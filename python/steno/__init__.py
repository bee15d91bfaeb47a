"""Local speech to text: Whisper, Parakeet and Nemotron, on the CPU or a Vulkan GPU.

>>> import steno
>>> steno.Model("whisper-small").transcribe("talk.mp3").text
"""

from ._audio import Audio, Samples
from ._errors import Error
from ._loading import download_model
from ._model import Model, ModelInfo
from ._native import VERSION
from ._options import Options, RecordingOptions
from ._results import Delta, Endpoint, Event, Notice, Partial, Progress, Segment, SpeechStart, Word
from ._stream import Stream
from ._transcript import Transcript
from ._transcription import Transcription

__version__: str = VERSION
__all__ = [
    "Audio",
    "Delta",
    "Endpoint",
    "Error",
    "Event",
    "Model",
    "ModelInfo",
    "Notice",
    "Options",
    "Partial",
    "Progress",
    "RecordingOptions",
    "Samples",
    "Segment",
    "SpeechStart",
    "Stream",
    "Transcript",
    "Transcription",
    "Word",
    "download_model",
]

# Pickles and tracebacks name a class by its module, which must not be a private one.
for _name in __all__:
    if isinstance(_public := globals()[_name], type):
        _public.__module__ = __name__
