"""Keyword arguments, and their way into the library's structs."""

import ctypes
import numbers
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from ._errors import Error
from ._native import library, steno_stream_options


class Options(TypedDict, total=False):
    """How to transcribe. None, like a missing key, means the default."""

    language: str | None
    language_per_window: bool | None
    translate: bool | None
    prompt: str | None
    hotwords: str | Sequence[str] | None
    word_times: bool | None
    beam_size: int | None
    fallback: bool | None
    sequential: bool | None
    max_segment_length: int | None
    chunk_ms: int | None
    vad: bool | None
    vad_threshold: float | None
    vad_pad_ms: int | None
    vad_min_speech_ms: int | None
    vad_min_silence_ms: int | None
    max_window_ms: int | None
    suppress_non_speech: bool | None
    temperature: float | None
    temperature_step: float | None
    best_of: int | None
    compression_threshold: float | None
    logprob_threshold: float | None
    no_speech_threshold: float | None


class RecordingOptions(Options, total=False):
    """`Options`, with the rate of an array or the part to read of a file."""

    sample_rate: int | None
    track: int | None
    offset: float | None
    duration: float | None


def check_names(options: Mapping[str, object], allowed: Any) -> None:
    """`allowed` is one of the classes above."""
    for name in options:
        if name not in allowed.__optional_keys__:
            raise TypeError(f"{name!r} is not an option; there are {', '.join(allowed.__annotations__)}")


def to_string(name: str, value: object) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be str, not {type(value).__name__}")
    if "\0" in value:
        raise Error("argument", f"{name} has a null character")
    return value.encode(errors="surrogateescape")


def to_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise Error("argument", f"the path {os.fspath(path)!r} has a null character")
    return encoded


def _to_field(name: str, value: Any, ctype: Any) -> object:
    """ctypes alone would take any object for a bool or an address for a string, and wrap a large number."""
    if ctype is ctypes.c_char_p:
        return to_string(name, value)
    plain = type(ctype().value)
    accepted = numbers.Real if plain is float else bool if plain is bool else numbers.Integral
    if not isinstance(value, accepted):
        raise TypeError(f"{name} must be {plain.__name__}, not {type(value).__name__}")
    if plain is int and ctype(value).value != value:
        raise Error("argument", f"{name} is out of range: {value}")
    return value


def fill(struct: ctypes.Structure, **values: object) -> None:
    """Sets the fields whose values are not None. The library checks their ranges."""
    types = {field[0]: field[1] for field in struct._fields_}
    for name, value in values.items():
        if value is not None:
            setattr(struct, name, _to_field(name, value, types[name]))


def stream_options(hotwords: Any = None, **values: object) -> steno_stream_options:
    options = steno_stream_options()
    library.steno_stream_options_init(options, ctypes.sizeof(options))
    fill(options, **values)
    if hotwords is not None:
        phrases = [hotwords] if isinstance(hotwords, str) else list(hotwords)
        options.hotwords = (ctypes.c_char_p * len(phrases))(*(to_string("a hot word", p) for p in phrases))
        options.hotword_count = len(phrases)
    return options
