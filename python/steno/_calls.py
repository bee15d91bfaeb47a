"""Calling the library safely: errors, log messages, strings and the lifetime of its objects."""

import ctypes
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from ._errors import Error
from ._native import library, steno_error, steno_log_level, steno_status

# Python runs signal handlers only between calls, so no call waits for longer than this many seconds.
LONGEST_WAIT = 0.05

logger = logging.getLogger("steno")

LOG = library.bridge_log_open()
if not LOG:
    raise MemoryError


def take_text(text: ctypes.c_char_p) -> bytes:
    """The bytes of a string that the bridge handed out, which is then freed."""
    taken = text.value or b""
    library.bridge_free(text)
    return taken


def forward_log() -> None:
    level, message = ctypes.c_int(), ctypes.c_char_p()
    while library.bridge_log_take(LOG, level, message):
        logger.log(getattr(logging, steno_log_level(level.value).name), "%s", readable(take_text(message)))


def readable(sentence: bytes) -> str:
    """A sentence may quote a file name that is not UTF-8."""
    return sentence.decode(errors="replace")


def call(function: Callable[..., int], *arguments: object) -> bool:
    """Calls a function whose last parameter is a `steno_error`. False stands for STENO_AGAIN."""
    error = steno_error()
    status = function(*arguments, error)
    forward_log()
    if status not in (steno_status.OK, steno_status.AGAIN):
        raise Error(library.steno_status_name(status).decode(), readable(error.message))
    return status == steno_status.OK


class _Owner:
    """Closes an object of the library when the last reference to it goes."""

    def __init__(self, close: Callable[[ctypes.c_void_p], None]) -> None:
        self.pointer = ctypes.c_void_p()
        self._close = close
        self._process = os.getpid()
        self._get_process = os.getpid  # modules may be gone by the time of __del__

    def is_inherited(self) -> bool:
        """After a fork the object is there, but its threads are not."""
        return self._process != self._get_process()

    def __del__(self) -> None:
        if not self.is_inherited():
            self._close(self.pointer)
        self.pointer.value = None  # another finaliser in the same cycle may yet try to use it


class Handle:
    """An object of the library that any thread may close at any time: calls in progress keep it alive."""

    def __init__(self, noun: str, opener: Callable[..., int], closer: Any, *arguments: object) -> None:
        owner = _Owner(closer)
        self._noun = noun
        self._owner: _Owner | None = owner
        call(opener, owner.pointer, *arguments)

    @contextmanager
    def use(self) -> Iterator[ctypes.c_void_p]:
        owner = self._owner
        try:
            if owner is None or not owner.pointer:
                raise Error("closed", f"the {self._noun} is closed")
            if owner.is_inherited():
                raise Error("closed", f"the {self._noun} was opened before a fork; open one in each process")
            yield owner.pointer
        finally:
            del owner  # a traceback must not keep it open

    def close(self) -> None:
        self._owner = None

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {self._noun} cannot be pickled or copied; open one in each process")
