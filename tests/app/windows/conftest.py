import os

collect_ignore = [] if "STENO_TEST_ZIP" in os.environ else ["test_zip.py"]
