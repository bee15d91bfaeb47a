"""Whatever a caller has of a recording, as blocks of samples."""

import ctypes
import os
import tempfile
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._calls import Handle, call
from ._errors import Error
from ._native import MAX_CHANNELS, bridge_audio_info, bridge_part, library
from ._options import fill, to_path
from ._results import Notice, optional_number, read_warning


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


Samples: TypeAlias = NDArray[np.floating[Any]] | NDArray[np.int16]
Audio: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Readable | Samples

BLOCK_FRAMES = 16384
COPY_BYTES = 1 << 20


@dataclass(frozen=True)
class Source:
    """Samples, with any warnings about them, and what a stream must know first."""

    blocks: Generator[Samples | Notice, None, None]
    sample_rate: int
    channels: int
    start_time: float
    duration: float | None
    file: str | None


def check_samples(samples: object) -> None:
    if not isinstance(samples, np.ndarray):
        hint = "numpy.frombuffer" if isinstance(samples, bytes | bytearray | memoryview) else "numpy.asarray"
        raise TypeError(f"samples must be a NumPy array, not {type(samples).__name__}; see {hint}")
    if samples.dtype.kind != "f" and samples.dtype.type is not np.int16:
        raise TypeError(f"samples must be floats from -1 to 1, or int16, not {samples.dtype}")


def split(samples: Samples) -> Iterator[Samples]:
    return (samples[start : start + BLOCK_FRAMES] for start in range(0, len(samples), BLOCK_FRAMES))


def to_floats(samples: Samples) -> NDArray[np.float32]:
    """Interleaved, as the library takes them."""
    floats: NDArray[np.float32] = np.require(samples, np.float32, ["C_CONTIGUOUS", "ALIGNED"])
    return floats if samples.dtype.kind == "f" else floats / np.float32(32768)


def _count_channels(samples: Samples) -> int:
    """Libraries disagree about the order of the axes, so the wrong one is refused, not guessed at."""
    shape = samples.shape
    if len(shape) == 1:
        return 1
    if len(shape) == 2 and 1 <= shape[1] <= MAX_CHANNELS and not 0 < shape[0] < shape[1]:
        return int(shape[1])
    hint = "; if the channels come first, pass its .T" if len(shape) == 2 else ""
    raise Error(
        "argument",
        f"an array of shape {shape} is neither (frames,) nor (frames, 1 to {MAX_CHANNELS} channels){hint}",
    )


def _open_array(samples: Samples, sample_rate: int) -> Source:
    check_samples(samples)
    channels = _count_channels(samples)
    duration = len(samples) / sample_rate if sample_rate else None  # the library will refuse that rate
    return Source((block for block in split(samples)), sample_rate, channels, 0.0, duration, None)


def _open_reader(opener: Any, *arguments: object) -> Handle:
    return Handle("recording", opener, library.bridge_audio_close, *arguments)


def _open_copy(file: Readable, name: bytes, part: bridge_part) -> Handle:
    """Some formats keep their index at the end. And only Python can be interrupted in a wait for a pipe."""
    if not isinstance(file.read(0), bytes):
        raise TypeError("the file must be open in binary mode")
    with tempfile.NamedTemporaryFile(prefix="steno-") as copy:
        while chunk := file.read(COPY_BYTES):
            copy.write(chunk)
        copy.flush()
        return _open_reader(library.bridge_audio_open_file, to_path(copy.name), name, part)


def _is_pipe(path: str | os.PathLike[str]) -> bool:
    try:
        return Path(path).is_fifo()
    except OSError:  # the reader will say what is wrong
        return False


def _open_path(path: str | os.PathLike[str], part: bridge_part) -> Handle:
    name = to_path(path)
    if _is_pipe(path):
        with Path(path).open("rb") as pipe:
            return _open_copy(pipe, name, part)
    return _open_reader(library.bridge_audio_open_file, name, name, part)


def _read_blocks(reader: Handle, memory: object) -> Generator[Samples | Notice, None, None]:
    """`memory` is what the reader reads, if not a file, and is only kept alive."""
    samples, count = ctypes.POINTER(ctypes.c_float)(), ctypes.c_size_t(1)
    with reader.use() as pointer:
        reader.close()  # as soon as this ends
        while count.value:
            call(library.bridge_audio_read, pointer, samples, count)
            while warning := library.bridge_audio_take_warning(pointer):
                yield read_warning(warning.contents)
            if count.value:
                yield np.frombuffer(ctypes.string_at(samples, count.value * 4), np.float32)


def _open_encoded(audio: object, part: bridge_part) -> Source:
    file = memory = None
    if isinstance(audio, str | os.PathLike):
        reader, file = _open_path(audio, part), os.fsdecode(audio)
    elif isinstance(audio, bytes | bytearray | memoryview):
        memory = np.frombuffer(audio, np.uint8)
        opener = library.bridge_audio_open_memory
        reader = _open_reader(opener, memory.ctypes.data, memory.size, b"<bytes>", part)
    elif hasattr(audio, "read"):
        name = getattr(audio, "name", None)
        reader = _open_copy(audio, to_path(name if isinstance(name, str) else "<file object>"), part)
    else:
        kinds = "a path, bytes, a binary file or a NumPy array"
        raise TypeError(f"the audio must be {kinds}, not {type(audio).__name__}")
    info = bridge_audio_info()
    with reader.use() as pointer:
        library.bridge_audio_get_info(pointer, info)
    duration = optional_number(info.duration)
    return Source(_read_blocks(reader, memory), info.sample_rate, 1, info.start_time, duration, file)


def open_audio(audio: Audio, sample_rate: int | None, **part: object) -> Source:
    """`part` has the track, the offset and the duration."""
    if isinstance(audio, np.ndarray):
        if any(value is not None for value in part.values()):
            raise Error("argument", "track, offset and duration are for files; slice an array instead")
        return _open_array(audio, 16000 if sample_rate is None else sample_rate)
    if sample_rate is not None:
        raise Error(
            "argument", "sample_rate is for arrays, as a file has its own; for raw PCM see numpy.frombuffer"
        )
    wanted = bridge_part()
    fill(wanted, **part)
    return _open_encoded(audio, wanted)
