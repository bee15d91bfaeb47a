"""The child process that tries a GPU's driver, so that a crash in it does not end the caller.

python _probe.py LIBRARY REQUEST
"""

import ctypes
import os
import resource
import sys

STENO_ERROR_ARGUMENT = 2

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    status = ctypes.CDLL(sys.argv[1]).steno_probe(os.fsencode(sys.argv[2]), None)
    # What it found is in the cache folder. Drivers are known to crash in what `exit` would run.
    os._exit(status == STENO_ERROR_ARGUMENT)
