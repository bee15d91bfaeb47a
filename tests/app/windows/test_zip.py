"""The unpacked zip, and what is Windows' own in its programs. scripts/test-windows runs these under Wine."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from array import array
from contextlib import suppress
from pathlib import Path
from select import select

from compat.conformer_support import runner, samples_of
from gpu_support import ROOT
from test_cross import CLIP, FOREIGN, MODEL, WORDS

sys.path.append(str(ROOT / "tests/app/cli"))
from cli_support import Terminal, files_in, objects, silence, wait_until, write_quiet

ZIP = Path(os.environ["STENO_TEST_ZIP"])
ON_CPU = ("-m", MODEL, "--device", "cpu")
PROFILE_CACHE = f"{FOREIGN}/steno/runtime"


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


def in_profile(steno, *command):
    """Runs a program with its cache in %LOCALAPPDATA%, which can be set only from within Wine."""
    del steno.env["STENO_CACHE"], steno.env["STENO_RUNTIME_CACHE"]
    steno.env["PROFILE"] = on_drive(steno.folder / FOREIGN)
    return runner(steno, "wine")("cmd", "/c", "set", "LOCALAPPDATA=%PROFILE%&&", *command)


def declared(header, marker):
    return set(re.findall(rf"^{marker} [^(]*?(\w+)\(", (ZIP / "include" / header).read_text(), re.MULTILINE))


def test_each_file_exports_its_header_and_needs_only_windows():
    expected = {f"{name}.exe": set() for name in ("steno", "whisper-cli", "parakeet-cli", "nemo-speech")} | {
        "libsteno.dll": declared("steno.h", "STENO_API"),
        "libparakeet.dll": declared("parakeet_capi.h", "PARAKEET_CAPI"),
    }
    assert files_in(ZIP / "bin") == sorted(expected)
    for name, exports in expected.items():
        headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", ZIP / "bin" / name], text=True)
        assert set(re.findall(r"DLL Name: (\S+)", headers)) == {"KERNEL32.dll", "msvcrt.dll"}, name
        assert set(re.findall(r"^\t\[ *\d+\] (\w+)$", headers, re.MULTILINE)) == exports, name
        assert bool(exports) == name.endswith(".dll")


def test_the_licences_are_there():
    linked = ["jansson", "libgcc", "mingw-w64", "speexdsp", "utf8proc", "zlib"]
    assert files_in(ZIP / "share/doc/steno/licenses") == [f"{name}.txt" for name in linked]
    assert {"LICENSE", "silero-v6.2.LICENSE"} <= set(files_in(ZIP / "share/doc/steno"))


def build_on(library, source, steno):
    """Makes a user's program.exe from the zip's header and import library."""
    compiler = ["x86_64-w64-mingw32-gcc", "-I", ZIP / "include", "-o", steno.folder / "program.exe"]
    subprocess.run([*compiler, ROOT / source, ZIP / f"lib/lib{library}.dll.a"], check=True)
    shutil.copy(ZIP / f"bin/lib{library}.dll", steno.folder)


def test_libsteno_transcribes(steno):
    samples = array("f", (sample / 32768 for sample in array("h", samples_of(CLIP))))
    (steno.folder / "clip.f32").write_bytes(samples)
    build_on("steno", "examples/file.c", steno)
    assert WORDS in runner(steno, "wine")("program.exe", MODEL, "clip.f32").stdout


def test_libparakeet_keeps_vulkan_verdicts_in_any_profile(steno, gpu):
    """This program has no manifest, so its `getenv` does not give UTF-8."""
    gpu("radeon-780m", "fail vkCreateDevice")
    build_on("parakeet", "tests/app/compat/parakeet_client.c", steno)
    result = in_profile(steno, "program.exe", MODEL, CLIP)
    assert WORDS in result.stdout
    assert "using the CPU" in result.stderr
    assert files_in(steno.folder / PROFILE_CACHE)


def test_the_cache_is_in_the_profile(steno):
    cache = steno.folder / PROFILE_CACHE
    shutil.copy(ZIP / "bin/steno.exe", steno.folder)
    report = json.loads(in_profile(steno, "steno.exe", "doctor", "--json").stdout)
    assert report["cache"]["folder"].replace("/", "\\") == on_drive(cache)
    assert cache.is_dir()


def test_drives_backslashes_and_long_paths(steno):
    deep = Path("語" * 80, "a" * 200, "b" * 50)
    write_quiet(steno.folder, deep / "in/inner/far.wav", "near.wav")
    folder = on_drive(steno.folder / deep)
    steno("transcribe", *ON_CPU, f"{folder}\\in\\", "Z:near.wav", "--output-dir", f"{folder}\\out\\")
    assert files_in(steno.folder / deep / "out") == ["inner/far.txt", "near.txt"]


def test_wildcards_are_expanded_in_inputs_alone(steno):
    write_quiet(steno.folder, "in/語.wav", "in/B.WAV", "in/a.wav", "in/._a.wav", "in/c.wave.bak", "x1.wav")
    result = steno("transcribe", *ON_CPU, "-f", "json", "in\\*.wav", "x?.wav", "*.flac", status=1)
    inputs = ["in\\B.WAV", "in\\a.wav", "in\\語.wav", "x1.wav", "*.flac"]
    assert [transcript["file"] for transcript in objects(result.stdout)] == inputs
    assert "cannot open '*.flac': No such file" in result.stderr
    assert "'x?.wav'" in steno("transcribe", "-m", "x?.wav", "x1.wav", status=1).stderr


def test_names_that_differ_only_in_case_collide(steno):
    write_quiet(steno.folder, "a/Été.wav", "b/été.wav")
    result = steno("transcribe", *ON_CPU, "a/Été.wav", "b/été.wav", "--output-dir", "out", status=2)
    assert "would both be written to" in result.stderr


def test_the_null_device_is_no_terminal_and_no_file(steno):
    assert "'standard input' is empty" in steno("transcribe", *ON_CPU, "-", status=1).stderr
    steno("transcribe", *ON_CPU, CLIP, "-o", "NUL")
    assert files_in(steno.folder) == []


def test_a_console_shows_unicode(steno):
    with Terminal(columns=200) as terminal:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.device)
        steno("transcribe", *ON_CPU, "-f", "json", "é語.wav", status=1, **streams)
        assert terminal.read().count("é語.wav") == 3  # once in the message, twice in the result


def test_ctrl_c_ends_live_input(steno):
    """Silence goes on coming, as from a recorder: Wine cannot look into a pipe of the host's."""
    with steno.start("live", *ON_CPU, "-", stdin=subprocess.PIPE, bufsize=0) as program:
        send = program.stdin.write
        send(samples_of(CLIP))
        wait_until(lambda: send(silence(0.1)) and select([program.stdout], [], [], 0)[0], program)
        program.send_signal(signal.SIGINT)
        with suppress(BrokenPipeError):
            wait_until(lambda: not send(silence(0.02)))
        assert program.wait() == 130
        assert program.stdout.read() == f"{WORDS}\n".encode()


def test_nemo_speech_transcribes(steno):
    result = runner(steno, "nemo-speech")("transcribe", "--model", MODEL, "--device", "cpu", CLIP)
    assert result.stdout == f"{WORDS}\n"
