"""steno.h and bridge.h, as ctypes sees them. A test compares every declaration with the headers.

ctypes releases the GIL for the length of each call.
"""

import ctypes
import enum
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_name("libsteno_python.so").absolute()
MAX_CHANNELS = 64


class steno_status(enum.IntEnum):
    OK = 0
    AGAIN = 1
    ERROR_IO = 3
    ERROR_CANCELLED = 8


class steno_log_level(enum.IntEnum):
    WARNING = 0
    INFO = 1
    DEBUG = 2


class steno_precision(enum.IntEnum):
    AUTO = 0
    F32 = 1
    F16 = 2
    INT8 = 3


class steno_event_type(enum.IntEnum):
    SEGMENT = 0
    WARNING = 2
    ENDPOINT = 3
    END = 4
    SPEECH_START = 5
    PARTIAL = 6
    DELTA = 7


class steno_endpoint_cause(enum.IntEnum):
    PAUSE = 1
    LENGTH = 2
    FLUSH = 3


steno_log_callback = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
steno_probe_callback = CFUNCTYPE(c_int, c_void_p, c_char_p)
cancel_callback = CFUNCTYPE(c_bool, c_void_p)
bridge_download_callback = CFUNCTYPE(None, c_uint64, c_uint64)


def fields(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


class steno_error(ctypes.Structure):
    _fields_ = fields(status=c_int, message=c_char * 1020)


class steno_runtime_options(ctypes.Structure):
    _fields_ = fields(
        size=c_size_t,
        device=c_char_p,
        threads=c_int,
        memory_limit=c_uint64,
        log=steno_log_callback,
        log_user=c_void_p,
        gpu_tier=c_char_p,
        cache_folder=c_char_p,
        probe=steno_probe_callback,
        probe_user=c_void_p,
    )


class steno_model_options(ctypes.Structure):
    _fields_ = fields(
        size=c_size_t,
        runtime=c_void_p,
        precision=c_int,
        max_beam_size=c_int,
        max_live_streams=c_int,
        is_cancelled=cancel_callback,
        cancel_user=c_void_p,
    )


class steno_model_info(ctypes.Structure):
    _fields_ = fields(
        family=c_char_p,
        name=c_char_p,
        device=c_char_p,
        device_name=c_char_p,
        precision=c_int,
        languages=POINTER(c_char_p),
        language_count=c_int,
        max_beam_size=c_int,
        batch_size=c_int,
        can_translate=c_bool,
        chunks_ms=POINTER(c_int),
        chunk_count=c_int,
        max_live_streams=c_int,
        tier=c_char_p,
        fallback_reason=c_char_p,
    )


class steno_word(ctypes.Structure):
    _fields_ = fields(text=c_char_p, start=c_double, end=c_double, probability=c_float)


class steno_segment(ctypes.Structure):
    _fields_ = fields(
        start=c_double,
        end=c_double,
        text=c_char_p,
        language=c_char_p,
        tokens=POINTER(c_int32),
        token_count=c_size_t,
        words=POINTER(steno_word),
        word_count=c_size_t,
        avg_logprob=c_float,
        no_speech_prob=c_float,
        alternatives=c_void_p,
        alternative_count=c_size_t,
        token_details=c_void_p,
        opening=c_void_p,
        closing=c_void_p,
        temperature=c_float,
        compression_ratio=c_float,
        loudest_channel=c_int,
    )


class steno_warning(ctypes.Structure):
    _fields_ = fields(code=c_char_p, message=c_char_p, start=c_double, end=c_double)


class steno_progress(ctypes.Structure):
    _fields_ = fields(
        position=c_double,
        duration=c_double,
        speech_duration=c_double,
        language=c_char_p,
        language_probabilities=POINTER(c_float),
    )


class steno_stream_options(ctypes.Structure):
    _fields_ = fields(
        size=c_size_t,
        sample_rate=c_int,
        start_time=c_double,
        language=c_char_p,
        language_per_window=c_bool,
        translate=c_bool,
        prompt=c_char_p,
        hotwords=POINTER(c_char_p),
        hotword_count=c_size_t,
        beam_size=c_int,
        alternatives=c_int,
        fallback=c_bool,
        sequential=c_bool,
        word_times=c_bool,
        vad=c_bool,
        vad_threshold=c_float,
        vad_model=c_char_p,
        live=c_bool,
        chunk_ms=c_int,
        endpoint_ms=c_int,
        channels=c_int,
        max_segment_length=c_int,
        split_within_words=c_bool,
        max_window_ms=c_int,
        vad_pad_ms=c_int,
        vad_min_speech_ms=c_int,
        vad_min_silence_ms=c_int,
        max_context=c_int,
        carry_prompt=c_bool,
        reference_loop=c_bool,
        audio_context_ms=c_int,
        always_detect_language=c_bool,
        suppress_non_speech=c_bool,
        temperature=c_float,
        temperature_step=c_float,
        best_of=c_int,
        compression_threshold=c_float,
        logprob_threshold=c_float,
        no_speech_threshold=c_float,
    )


class steno_event(ctypes.Structure):
    _fields_ = fields(
        type=c_int,
        segment=POINTER(steno_segment),
        warning=POINTER(steno_warning),
        progress=POINTER(steno_progress),
        text=c_char_p,
        time=c_double,
        cause=c_int,
    )


class steno_transcript(ctypes.Structure):
    _fields_ = fields(
        text=c_char_p,
        language=c_char_p,
        duration=c_double,
        speech_duration=c_double,
        segments=POINTER(POINTER(steno_segment)),
        segment_count=c_size_t,
        warnings=POINTER(POINTER(steno_warning)),
        warning_count=c_size_t,
    )


class bridge_part(ctypes.Structure):
    _fields_ = fields(track=c_int, offset=c_double, duration=c_double)


class bridge_audio_info(ctypes.Structure):
    _fields_ = fields(sample_rate=c_int, start_time=c_double, duration=c_double)


class bridge_document(ctypes.Structure):
    _fields_ = fields(
        format=c_char_p,
        file=c_char_p,
        model=c_char_p,
        device=c_char_p,
        max_line_width=c_int,
        max_line_count=c_int,
        max_cue_duration=c_double,
        transcript=steno_transcript,
    )


_HANDLE, _NEW_HANDLE, _NEW_TEXT, _ERROR = c_void_p, POINTER(c_void_p), POINTER(c_char_p), POINTER(steno_error)

# The result, then the arguments.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "steno_version": (c_char_p,),
    "steno_status_name": (c_char_p, c_int),
    "steno_runtime_options_init": (None, POINTER(steno_runtime_options), c_size_t),
    "steno_runtime_open": (c_int, _NEW_HANDLE, POINTER(steno_runtime_options), _ERROR),
    "steno_runtime_close": (None, _HANDLE),
    "steno_model_options_init": (None, POINTER(steno_model_options), c_size_t),
    "steno_model_open": (c_int, _NEW_HANDLE, c_char_p, POINTER(steno_model_options), _ERROR),
    "steno_model_close": (None, _HANDLE),
    "steno_model_get_info": (POINTER(steno_model_info), _HANDLE),
    "steno_stream_options_init": (None, POINTER(steno_stream_options), c_size_t),
    "steno_stream_open": (c_int, _NEW_HANDLE, _HANDLE, POINTER(steno_stream_options), _ERROR),
    "steno_stream_write": (c_int, _HANDLE, c_void_p, c_size_t, _ERROR),
    "steno_stream_flush": (c_int, _HANDLE, _ERROR),
    "steno_stream_finish": (c_int, _HANDLE, _ERROR),
    "steno_stream_next": (c_int, _HANDLE, POINTER(POINTER(steno_event)), c_int, _ERROR),
    "steno_stream_cancel": (None, _HANDLE),
    "steno_stream_close": (None, _HANDLE),
    "bridge_free": (None, c_char_p),
    "bridge_log_open": (_HANDLE,),
    "bridge_log_take": (c_bool, _HANDLE, POINTER(c_int), _NEW_TEXT),
    "bridge_find_model": (
        c_int,
        _NEW_TEXT,
        c_char_p,
        c_bool,
        bridge_download_callback,
        cancel_callback,
        _ERROR,
    ),
    "bridge_find_runtime_cache": (None, _NEW_TEXT),
    "bridge_audio_open_file": (c_int, _NEW_HANDLE, c_char_p, c_char_p, POINTER(bridge_part), _ERROR),
    "bridge_audio_open_memory": (
        c_int,
        _NEW_HANDLE,
        c_void_p,
        c_size_t,
        c_char_p,
        POINTER(bridge_part),
        _ERROR,
    ),
    "bridge_audio_close": (None, _HANDLE),
    "bridge_audio_get_info": (None, _HANDLE, POINTER(bridge_audio_info)),
    "bridge_audio_read": (c_int, _HANDLE, POINTER(POINTER(c_float)), POINTER(c_size_t), _ERROR),
    "bridge_audio_take_warning": (POINTER(steno_warning), _HANDLE),
    "bridge_write": (c_int, _NEW_TEXT, POINTER(bridge_document), _ERROR),
}


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(PATH))
    except OSError as error:
        raise ImportError(
            f"steno cannot load its library: {error}. It needs the versions of these libraries that it was "
            "built with; on Debian 12: apt-get install libavformat59 libcurl4 libjansson4 libspeexdsp1 "
            "libutf8proc2"
        ) from None
    for name, (result, *arguments) in FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()
VERSION: str = library.steno_version().decode()
