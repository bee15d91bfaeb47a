"""Passing a recording through a stream, at the pace at which its segments are asked for."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Self

from ._audio import Source
from ._errors import Error
from ._results import Event, Notice, Progress, Segment
from ._stream import Stream, log_warning


class Transcription:
    """An iterator over a recording's segments, which reads it as they are needed; see `Model.segments`."""

    def __init__(self, source: Source, stream: Stream) -> None:
        self._duration = source.duration
        self._stream = stream
        self._warnings: list[Notice] = []
        self._events: Iterator[Event] | None = _run(source, stream)

    @property
    def duration(self) -> float | None:
        """The seconds to expect, if the file says. It may be wrong."""
        return self._duration

    @property
    def progress(self) -> Progress:
        return self._stream.progress

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """Those so far."""
        return tuple(self._warnings)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Segment:
        if (events := self._events) is None:
            raise Error("closed", "the transcription is closed")
        for event in events:
            if isinstance(event, Segment):
                return event
            if isinstance(event, Notice):
                self._warnings.append(event)
        raise StopIteration

    def close(self) -> None:
        """Drops the work that is left. Any thread may call it, and again."""
        self._stream.close()
        self._events = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _feed(source: Source, stream: Stream) -> Generator[Event, None, Error | None]:
    """A failure to read is returned, so that it can wait for the text of what could be read."""
    while True:
        try:
            block = next(source.blocks, None)
        except Error as error:
            return error
        if block is None:
            return None
        if isinstance(block, Notice):
            log_warning(block, source.file)
            yield block
        else:
            stream.write(block)
            yield from stream.events(timeout=0)


def _run(source: Source, stream: Stream) -> Iterator[Event]:
    with stream, closing(source.blocks):
        failure = yield from _feed(source, stream)
        stream.finish()
        yield from stream
    if failure:
        raise failure
