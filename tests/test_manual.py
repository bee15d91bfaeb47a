"""The examples of the library's manual compile, and hear the sample."""

import array
import os
import re
import subprocess
import wave
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = Path(os.environ.get("STENO_BIN", ROOT / "build/test/bin/steno")).resolve().parents[1] / "lib"
EXAMPLES = re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("index", [0, 1])
def test_example(tmp_path, index):
    model = Path(os.environ.get("STENO_TEST_MODELS", ""), "whisper-tiny")
    if not model.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("whisper-tiny is missing")
    program = tmp_path / "example"
    compiler = [os.environ.get("CC", "cc"), "-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
    linking = [f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-lsteno", "-o", program]
    subprocess.run([*compiler, "-xc", "-", *linking], input=EXAMPLES[index].encode(), check=True)
    with wave.open(str(ROOT / "samples/hello.wav")) as sample:
        samples = array.array("f", (value / 32768 for value in array.array("h", sample.readframes(32000))))
    result = subprocess.run([program, model], input=samples.tobytes(), capture_output=True, check=True)
    assert b"Good morning" in result.stdout
