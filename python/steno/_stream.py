"""Samples in, events out."""

import ctypes
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Self

from ._audio import Samples, check_samples, split, to_floats
from ._calls import LONGEST_WAIT, Handle, call, logger
from ._errors import Error
from ._native import library, steno_event, steno_event_type, steno_stream_options
from ._results import Event, Notice, Progress, read_event, read_progress


def log_warning(warning: Notice, file: str | None) -> None:
    times = "" if warning.start is None else f" ({warning.start:.1f} to {warning.end:.1f} s)"
    logger.warning("%s%s%s", f"{file!r}: " if file else "", warning.message, times)


class Stream:
    """Audio that is transcribed while it is written; see `Model.stream`.

    One thread may write and read in turn, or one may write while another reads.
    """

    def __init__(
        self,
        model: Handle,
        languages: tuple[str, ...],
        options: steno_stream_options,
        file: str | None = None,
    ) -> None:
        with model.use() as pointer:
            self._handle = Handle(
                "stream", library.steno_stream_open, library.steno_stream_close, pointer, options
            )
        self._languages = languages
        self._channels: int = options.channels
        self._file = file
        self._progress = Progress(position=options.start_time)
        self._receiving = threading.Lock()  # the library allows one reader, and a writer may have to be one
        self._received = ctypes.POINTER(steno_event)()  # kept here, so that Ctrl-C cannot lose it
        self._events: deque[Event] = deque()
        self._has_ended = False
        self._failure: tuple[str, str] | None = None

    @property
    def progress(self) -> Progress:
        """As of the latest event."""
        return self._progress

    def write(self, samples: Samples) -> None:
        """Takes floats from -1 to 1 or int16, shaped (frames,) or (frames, channels).

        It waits while the model is far behind. The array is the caller's again when it returns.
        """
        check_samples(samples)
        if samples.shape[1:] != (self._channels,) and (samples.ndim, self._channels) != (1, 1):
            wanted = "(frames,)" if self._channels == 1 else f"(frames, {self._channels})"
            raise Error("argument", f"this stream takes arrays of shape {wanted}, not {samples.shape}")
        with self._handle.use():
            pass  # even an empty array must not be written to a closed stream
        for block in map(to_floats, split(samples)):
            while not self._call(library.steno_stream_write, block.ctypes.data, len(block)):
                self._receive(LONGEST_WAIT)

    def flush(self) -> None:
        """Ends the utterance now, as when a push-to-talk key is released. An `Endpoint` follows its text."""
        self._call(library.steno_stream_flush)

    def finish(self) -> None:
        """Says that no more audio will come. Iteration then ends after the last event."""
        self._call(library.steno_stream_finish)

    def events(self, timeout: float | None = None) -> Iterator[Event]:
        """Gives events until the stream has ended, or none has come for `timeout` seconds.

        A timeout of 0 gives those that are ready. After a failure, the events before it come first.
        """
        while event := self._next(math.inf if timeout is None else time.monotonic() + timeout):
            yield event

    def __iter__(self) -> Iterator[Event]:
        return self.events()

    def cancel(self) -> None:
        """Drops the work that is left. The writer and the reader get an `Error` of status "cancelled"."""
        with self._handle.use() as pointer:
            library.steno_stream_cancel(pointer)

    def close(self) -> None:
        """Frees the stream, with any text that has not been read. Any thread may call it, and again."""
        self._handle.close()
        self._events.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _call(self, function: Callable[..., int], *arguments: object) -> bool:
        with self._handle.use() as pointer:
            return call(function, pointer, *arguments)

    def _next(self, deadline: float) -> Event | None:
        is_late = False
        while True:
            has_ended = self._has_ended  # first, since the writer may be adding the last events
            with self._handle.use(), suppress(IndexError):
                return self._events.popleft()
            if has_ended and self._failure:
                raise Error(*self._failure)
            if has_ended or is_late:
                return None
            wait = min(max(deadline - time.monotonic(), 0), LONGEST_WAIT)
            is_late = not self._receive(wait) and time.monotonic() >= deadline

    def _receive(self, wait: float) -> bool:
        """Moves one event from the library to the queue, or gives False."""
        if not self._receiving.acquire(timeout=wait):
            return False
        try:
            with self._handle.use() as pointer:
                if not self._received:
                    self._ask(pointer, wait)
                return self._keep_received()
        finally:
            self._receiving.release()

    def _ask(self, pointer: ctypes.c_void_p, wait: float) -> None:
        try:
            call(library.steno_stream_next, pointer, self._received, math.ceil(wait * 1000))
        except Error as error:
            self._failure = error.status, str(error)
            self._has_ended = True

    def _keep_received(self) -> bool:
        if not self._received:
            return self._has_ended
        received = self._received.contents
        self._progress = read_progress(received.progress.contents, self._languages)
        event = read_event(received)
        if isinstance(event, Notice):
            log_warning(event, self._file)
        self._has_ended |= received.type == steno_event_type.END
        self._received = ctypes.POINTER(steno_event)()
        if event:
            self._events.append(event)
        return True
