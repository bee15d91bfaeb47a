"""Loading a model, and how it behaves in a process: the GIL, Ctrl-C, closing, forks and exit."""

import gc
import logging
import os
import pickle
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from gpu_support import on_old_lavapipe
from mock_hub import MockHub, hold_after

steno = pytest.importorskip("steno")

ENDLESS_SILENCE = np.broadcast_to(np.int16(0), 10**13)
RADEON = "radeon-780m"


@pytest.fixture
def hub(monkeypatch):
    server = MockHub({"config.json": b'{"model_type": "whisper"}', "model.safetensors": bytes(5000)})
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    yield server
    server.close()


def test_info(whisper):
    info = whisper.info
    assert (info.family, info.name, info.device, info.precision) == ("whisper", "whisper-tiny", "cpu", "int8")
    assert (info.languages[0], len(info.languages), info.can_translate) == ("en", 99, True)
    assert (info.chunks_ms, info.max_live_streams, info.fallback_reason) == ((), None, None)
    assert pickle.loads(pickle.dumps(info)) == info
    with pytest.raises(TypeError, match="open one in each process"):
        pickle.dumps(whisper)


def test_model_that_streams_natively(shared):
    path = shared("fixtures/nemotron")
    with steno.Model(path, device="cpu", threads=1, precision="f32", max_live_streams=1) as model:
        assert (model.info.precision, model.info.max_live_streams) == ("f32", 1)
        with model.stream(chunk_ms=model.info.chunks_ms[-1]), pytest.raises(steno.Error) as caught:
            model.stream()
        assert caught.value.status == "memory"
        model.stream().close()
        transcript = model.transcribe(shared("fixtures/speech/en-01.flac"), prompt="unheard")
    assert transcript.text
    assert transcript.segments[0].no_speech_prob is None
    assert [warning.start for warning in transcript.warnings] == [None]


@pytest.mark.parametrize(
    ("name", "options", "status", "words"),
    [
        ("whisper-huge", {}, "io", "one of whisper-tiny, "),
        ("whisper-tiny", {"offline": True}, "io", "not in the cache"),
        (__file__, {}, "format", "test_python_model"),
        ("whisper-tiny", {"device": "cuda"}, "argument", "cuda"),
        ("whisper-tiny", {"precision": "float16"}, "argument", "auto, f32, f16, int8"),
        ("whisper-tiny", {"memory_limit": -1}, "argument", "out of range"),
    ],
)
def test_failure_to_load_is_explained(name, options, status, words):
    with pytest.raises(steno.Error, match=words) as caught:
        steno.Model(name, **{"device": "cpu"} | options)
    assert caught.value.status == status


def test_download_shares_the_programs_names_and_cache(hub, program, interrupt, caplog):
    hub.faults["model.safetensors"] = [hold_after(1000)]
    interrupt(lambda: [it for it in program.cache.rglob("model.safetensors") if it.stat().st_size == 1000])
    with pytest.raises(KeyboardInterrupt):
        steno.Model("whisper-tiny", device="cpu")

    with caplog.at_level(logging.INFO, "steno"):
        path = steno.download_model("whisper-tiny")
    assert hub.requests[0].target.startswith("/api/models/openai/whisper-tiny/")
    assert hub.ranges("model.safetensors") == [None, "bytes=1000-"]
    assert caplog.messages[0].startswith("downloading whisper-tiny: ")
    assert program("models", "pull", "whisper-tiny").stdout.strip() == str(path)  # which has no hub


def test_gil_is_released_while_the_library_works(tiny, speech):
    """No thread is made to hand over the GIL, so the watcher sees the others only where they gave it up."""
    wanted, seen, ended = {"steno_model_open", "steno_stream_next"}, set(), threading.Event()

    def watch():
        while not ended.wait(0.001):
            frames = [it for it in sys._current_frames().values() if it.f_code is steno._calls.call.__code__]
            seen.update(frame.f_locals["function"].__name__ for frame in frames)

    interval, watcher = sys.getswitchinterval(), threading.Thread(target=watch)
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        steno.Model(tiny, device="cpu", threads=1).transcribe(speech, language="en", beam_size=1)
    finally:
        ended.set()
        sys.setswitchinterval(interval)
        watcher.join()
    assert wanted <= seen


def test_ctrl_c_ends_calls_that_would_never_end(whisper, interrupt, tmp_path):
    os.mkfifo(pipe := tmp_path / "no-writer")
    for audio in (ENDLESS_SILENCE, pipe):
        interrupt(lambda soon=time.monotonic() + 0.1: time.monotonic() > soon)  # noqa: B008
        with pytest.raises(KeyboardInterrupt):
            whisper.transcribe(audio)
    assert whisper.transcribe(ENDLESS_SILENCE[:16000]).duration == 1


def held_by_process():
    """The library's threads and files."""
    threads = {int(task.name) for task in Path("/proc/self/task").iterdir()}
    threads -= {thread.native_id for thread in threading.enumerate()}
    return threads, len(list(Path("/proc/self/fd").iterdir()))


def test_everything_is_freed_however_it_is_let_go(tiny, hello):
    gc.collect()
    threads, files = held_by_process()
    with steno.Model(tiny, device="cpu", threads=2) as model:
        stream, unread, closed = model.stream(), model.segments(hello), model.segments(hello)
        with pytest.raises(steno.Error) as failure:  # whose traceback lives on
            model.transcribe(hello, language="Klingon")
    model.close()
    for call in (lambda: model.info, lambda: model.transcribe(hello), model.stream):
        with pytest.raises(steno.Error, match="the model is closed"):
            call()

    stream.write(np.zeros(16000))  # it outlives the model
    assert held_by_process()[0] - threads
    closed.close()
    cycle = [stream, unread]
    cycle.append(cycle)
    del stream, unread, cycle
    gc.collect()
    deadline = time.monotonic() + 10  # a thread that has been joined is listed for a moment longer
    while held_by_process()[0] - threads and time.monotonic() < deadline:
        time.sleep(0.01)
    assert held_by_process()[0] <= threads
    assert held_by_process()[1] <= files
    assert failure.value.status == "argument"


def test_fork_and_exit_with_work_under_way(script, tiny, hello):
    code = """
import numpy, os, steno, sys, threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)  # of fork with threads
model = steno.Model(sys.argv[1], device="cpu", threads=2)
stream, segments = model.stream(), model.segments(sys.argv[2])
if os.fork() == 0:
    try:
        model.transcribe(sys.argv[2])
    except steno.Error as error:
        print(error)
    sys.exit()
assert os.wait()[1] == 0
threading.Thread(target=list, args=(model.stream(),), daemon=True).start()
threading.Thread(target=model.transcribe, args=(numpy.broadcast_to(0.0, 10**13),), daemon=True).start()
stream.write(numpy.fromfile(sys.argv[2], numpy.int16, offset=44))
stream.flush()
"""
    assert "opened before a fork" in script(code, tiny, hello)


@on_old_lavapipe
def test_vulkan_driver_that_crashes_does_so_in_a_child(script, play, tiny):
    played = play(RADEON, "crash vkCreateComputePipelines")
    played.cache.write_text("a file is in the way, so another folder must stand in")
    code = """
import logging, steno, sys
logging.basicConfig(stream=sys.stdout)
print(steno.Model(sys.argv[1], threads=1).info.device)
"""
    warning, device = script(code, tiny, env=played.env).splitlines()
    assert warning.startswith("WARNING:steno:")
    assert "while compiling the kernel" in warning
    assert device == "cpu"
    assert played.events("injected", in_probe=True)


@on_old_lavapipe
def test_vulkan_driver_that_hangs_yields_to_ctrl_c_and_is_not_blamed(script, play, tiny):
    played = play(RADEON, "freeze vkCreateComputePipelines")
    code = """
import os, pathlib, signal, steno, sys, threading, time
def interrupt():
    while "injected" not in pathlib.Path(os.environ["STENO_LAYER_LOG"]).read_text():
        time.sleep(0.02)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, daemon=True).start()
try:
    steno.Model(sys.argv[1])
except KeyboardInterrupt:
    print("interrupted")
"""
    assert script(code, tiny, env=played.env) == "interrupted\n"
    assert list(played.cache.glob("marker*")) == []
