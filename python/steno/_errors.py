"""The package's one exception."""


class Error(Exception):
    """A failure: `str(error)` says what went wrong and what to do, and `status` what kind it is.

    The statuses are "argument", "io", "format", "unsupported", "memory", "device", "cancelled", "closed" and
    "internal". Later versions may add more.
    """

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[1])
