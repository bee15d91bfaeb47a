"""A loaded model, and the three ways to give it audio."""

import ctypes
import os
from dataclasses import dataclass, field
from typing import Any, Literal, Self, Unpack

from ._audio import Audio, Source, open_audio
from ._errors import Error
from ._loading import load_model
from ._native import library, steno_model_options, steno_precision, steno_runtime_options
from ._options import Options, RecordingOptions, check_names, fill, stream_options
from ._results import optional_text
from ._stream import Stream
from ._transcript import Transcript
from ._transcription import Transcription

PRECISIONS = {precision.name.lower(): precision for precision in steno_precision}


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """What a model is, where it runs, and what it can do."""

    family: str
    name: str
    device: str
    device_name: str
    fallback_reason: str | None
    precision: str
    languages: tuple[str, ...] = field(repr=False)
    can_translate: bool
    max_beam_size: int
    batch_size: int
    chunks_ms: tuple[int, ...]
    max_live_streams: int | None


class Model:
    """A speech model. Any number of threads may share one, and their work is batched together.

    `model` is a short name such as "whisper-small" or "parakeet-v3", Hugging Face's "owner/repo[/file]", or a
    path. It is downloaded into the `steno` program's cache if need be, unless `offline`.

    `device` is "auto", which falls back to the CPU with a warning, or "cpu", "vulkan" or "vulkan:N".
    `threads` defaults to the cores that the process may use. `memory_limit` is in bytes, beside the weights.
    Memory is set aside for `max_beam_size` beams and, if the model streams natively, for `max_live_streams`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        device: str = "auto",
        threads: int | None = None,
        precision: Literal["auto", "f32", "f16", "int8"] = "auto",
        memory_limit: int | None = None,
        max_beam_size: int | None = None,
        max_live_streams: int | None = None,
        offline: bool = False,
    ) -> None:
        if precision not in PRECISIONS:
            raise Error(
                "argument", f"the precision must be one of {', '.join(PRECISIONS)}, not {precision!r}"
            )
        runtime, options = steno_runtime_options(), steno_model_options()
        library.steno_runtime_options_init(runtime, ctypes.sizeof(runtime))
        library.steno_model_options_init(options, ctypes.sizeof(options))
        fill(runtime, device=device, threads=threads, memory_limit=memory_limit)
        fill(options, max_beam_size=max_beam_size, max_live_streams=max_live_streams)
        options.precision = PRECISIONS[precision]
        self._name = os.fsdecode(model)
        self._handle = load_model(model, offline, runtime, options)
        self._languages = self.info.languages

    @property
    def info(self) -> ModelInfo:
        """As it is now: a model whose GPU fails goes on on the CPU."""
        with self._handle.use() as pointer:
            info = library.steno_model_get_info(pointer).contents
            return ModelInfo(
                family=info.family.decode(),
                name=info.name.decode(errors="replace"),
                device=info.device.decode(),
                device_name=info.device_name.decode(errors="replace"),
                fallback_reason=optional_text(info.fallback_reason),
                precision=steno_precision(info.precision).name.lower(),
                languages=tuple(
                    code.decode(errors="replace") for code in info.languages[: info.language_count]
                ),
                can_translate=info.can_translate,
                max_beam_size=info.max_beam_size,
                batch_size=info.batch_size,
                chunks_ms=tuple(info.chunks_ms[: info.chunk_count]),
                max_live_streams=info.max_live_streams or None,
            )

    def transcribe(self, audio: Audio, **options: Unpack[RecordingOptions]) -> Transcript:
        """Transcribes a whole recording.

        `audio` is an audio or video file, as a path, bytes or a binary file object. Or it is a NumPy array of
        floats from -1 to 1 or of int16, shaped (frames,) or (frames, channels), at `sample_rate` (16,000).
        """
        device = self.info.device
        source, stream = self._open_recording(audio, options)
        with Transcription(source, stream) as transcription:
            segments = tuple(transcription)
        progress = transcription.progress
        return Transcript(
            segments=segments,
            duration=progress.duration,
            speech_duration=progress.speech_duration,
            language=progress.language,
            language_probability=progress.language_probability,
            warnings=transcription.warnings,
            file=source.file,
            model=self._name,
            device=device,
        )

    def segments(self, audio: Audio, **options: Unpack[RecordingOptions]) -> Transcription:
        """Like `transcribe`, but gives each segment as it comes, and keeps none."""
        return Transcription(*self._open_recording(audio, options))

    def stream(
        self,
        *,
        sample_rate: int = 16000,
        channels: int = 1,
        endpoint_ms: int | None = None,
        **options: Unpack[Options],
    ) -> Stream:
        """Opens a live stream. `endpoint_ms` (800) is the silence that ends an utterance; 0 is never."""
        check_names(options, Options)
        native = stream_options(
            live=True, sample_rate=sample_rate, channels=channels, endpoint_ms=endpoint_ms, **options
        )
        return Stream(self._handle, self._languages, native)

    def close(self) -> None:
        """Frees the model, once the streams and transcriptions that are under way have ended."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"steno.Model({self._name!r})"

    def _open_recording(self, audio: Audio, options: RecordingOptions) -> tuple[Source, Stream]:
        check_names(options, RecordingOptions)
        rest: dict[str, Any] = dict(options)
        part = {name: rest.pop(name, None) for name in ("track", "offset", "duration")}
        native = stream_options(**rest)
        source = open_audio(audio, rest.get("sample_rate"), **part)
        fill(native, sample_rate=source.sample_rate, channels=source.channels, start_time=source.start_time)
        try:
            return source, Stream(self._handle, self._languages, native, source.file)
        except BaseException:
            source.blocks.close()
            raise
