"""What a model reports, copied out of the library's memory. Times are seconds on the input's clock."""

import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._native import steno_endpoint_cause, steno_event_type


@dataclass(frozen=True, kw_only=True)
class Word:
    """`text` keeps the space before it, so a segment's words joined are its text in any script."""

    start: float
    end: float
    text: str
    probability: float


@dataclass(frozen=True, kw_only=True)
class Segment:
    """Final text, which keeps the space before it. What the model cannot know is None."""

    start: float
    end: float
    text: str
    language: str | None = None
    words: tuple[Word, ...] = field(default=(), repr=False)
    tokens: tuple[int, ...] = field(default=(), repr=False)
    avg_logprob: float | None = None
    no_speech_prob: float | None = None
    temperature: float | None = None
    compression_ratio: float | None = None


@dataclass(frozen=True, kw_only=True)
class Notice:
    """A warning, such as of damaged audio or of speech that gave no words. `code` is stable."""

    code: str
    message: str
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True, kw_only=True)
class Progress:
    """Everything before `position` has been reported, of the `duration` that has been written so far."""

    position: float = 0.0
    duration: float = 0.0
    speech_duration: float | None = None
    language: str | None = None
    language_probability: float | None = None


@dataclass(frozen=True, kw_only=True)
class SpeechStart:
    """An utterance began at `time`."""

    time: float


@dataclass(frozen=True, kw_only=True)
class Partial:
    """All that has been said since the last segment, as it now seems. It replaces the last partial."""

    time: float
    text: str


@dataclass(frozen=True, kw_only=True)
class Delta:
    """Text that will never change, to be appended to the deltas before."""

    time: float
    text: str


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """An utterance is over, and all of it has been reported. `cause` is "pause", "length" or "flush"."""

    time: float
    cause: str


Event: TypeAlias = SpeechStart | Partial | Delta | Segment | Endpoint | Notice


def optional_number(number: float) -> float | None:
    return None if math.isnan(number) else number


def optional_text(text: bytes | None) -> str | None:
    return None if text is None else text.decode(errors="replace")


def read_segment(segment: Any) -> Segment:
    return Segment(
        start=segment.start,
        end=segment.end,
        text=segment.text.decode(),
        language=optional_text(segment.language),
        words=tuple(
            Word(start=word.start, end=word.end, text=word.text.decode(), probability=word.probability)
            for word in segment.words[: segment.word_count]
        ),
        tokens=tuple(segment.tokens[: segment.token_count]),
        avg_logprob=optional_number(segment.avg_logprob),
        no_speech_prob=optional_number(segment.no_speech_prob),
        temperature=optional_number(segment.temperature),
        compression_ratio=optional_number(segment.compression_ratio),
    )


def read_warning(warning: Any) -> Notice:
    return Notice(
        code=warning.code.decode(),
        message=warning.message.decode(errors="replace"),
        start=optional_number(warning.start),
        end=optional_number(warning.end),
    )


def read_progress(progress: Any, languages: tuple[str, ...]) -> Progress:
    """`languages` are the model's."""
    language, probabilities = optional_text(progress.language), progress.language_probabilities
    is_detected = probabilities and language in languages
    return Progress(
        position=progress.position,
        duration=progress.duration,
        speech_duration=optional_number(progress.speech_duration),
        language=language,
        language_probability=probabilities[languages.index(language)] if is_detected else None,
    )


def read_event(event: Any) -> Event | None:
    """None for one that tells only of progress."""
    match event.type:
        case steno_event_type.SPEECH_START:
            return SpeechStart(time=event.time)
        case steno_event_type.PARTIAL:
            return Partial(time=event.time, text=event.text.decode())
        case steno_event_type.DELTA:
            return Delta(time=event.time, text=event.text.decode())
        case steno_event_type.SEGMENT:
            return read_segment(event.segment.contents)
        case steno_event_type.ENDPOINT:
            return Endpoint(time=event.time, cause=steno_endpoint_cause(event.cause).name.lower())
        case steno_event_type.WARNING:
            return read_warning(event.warning.contents)
    return None
