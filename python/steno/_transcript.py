"""A whole recording's result, and its way back into the program's writers."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any, Literal

from ._calls import call, take_text
from ._errors import Error
from ._native import bridge_document, library, steno_segment, steno_warning, steno_word
from ._options import fill
from ._results import Notice, Segment


@dataclass(frozen=True, kw_only=True)
class Transcript:
    """What was said in a recording. `file` is None unless it was given as a path."""

    segments: tuple[Segment, ...]
    duration: float
    speech_duration: float | None = None
    language: str | None = None
    language_probability: float | None = None
    warnings: tuple[Notice, ...] = ()
    file: str | None = None
    model: str | None = None
    device: str | None = None

    @property
    def text(self) -> str:
        """The segments joined, without the space before the first."""
        return "".join(segment.text for segment in self.segments).lstrip(" ")

    def format(
        self,
        format: Literal["text", "json", "srt", "vtt", "tsv", "lrc"],
        /,
        *,
        max_line_width: int | None = None,
        max_line_count: int | None = None,
        max_cue_duration: float | None = None,
    ) -> str:
        """What `steno transcribe --format` writes. Subtitles are best from a transcript with `word_times`."""
        limits = {
            "max_line_width": max_line_width,
            "max_line_count": max_line_count,
            "max_cue_duration": max_cue_duration,
        }
        document = bridge_document()
        fill(document, format=format, file=self.file, model=self.model, device=self.device, **limits)
        for name, limit in limits.items():
            if limit is not None and not limit > 0:
                raise Error("argument", f"{name} must be above 0, not {limit}")

        transcript = document.transcript
        fill(transcript, language=self.language, duration=self.duration)
        fill(transcript, speech_duration=_or_nan(self.speech_duration))
        transcript.segments = _pointers(steno_segment, [_to_segment(segment) for segment in self.segments])
        transcript.warnings = _pointers(steno_warning, [_to_warning(warning) for warning in self.warnings])
        transcript.segment_count, transcript.warning_count = len(self.segments), len(self.warnings)

        text = ctypes.c_char_p()
        call(library.bridge_write, text, document)
        return take_text(text).decode()


def _or_nan(number: float | None) -> float:
    return math.nan if number is None else number


def _pointers(kind: Any, structs: list[Any]) -> Any:
    return (ctypes.POINTER(kind) * len(structs))(*map(ctypes.pointer, structs))


def _to_segment(segment: Segment) -> steno_segment:
    words = [steno_word(word.text.encode(), word.start, word.end, word.probability) for word in segment.words]
    return steno_segment(
        start=segment.start,
        end=segment.end,
        text=segment.text.encode(),
        language=segment.language.encode() if segment.language else None,
        tokens=(ctypes.c_int32 * len(segment.tokens))(*segment.tokens),
        token_count=len(segment.tokens),
        words=(steno_word * len(words))(*words),
        word_count=len(words),
        avg_logprob=_or_nan(segment.avg_logprob),
        no_speech_prob=_or_nan(segment.no_speech_prob),
        temperature=_or_nan(segment.temperature),
        compression_ratio=_or_nan(segment.compression_ratio),
    )


def _to_warning(warning: Notice) -> steno_warning:
    return steno_warning(
        warning.code.encode(), warning.message.encode(), _or_nan(warning.start), _or_nan(warning.end)
    )
