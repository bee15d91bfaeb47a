"""Live streams."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

steno = pytest.importorskip("steno")

QUICK = {"language": "en", "beam_size": 1, "chunk_ms": 30_000}


def texts(events, kind):
    return "".join(event.text for event in events if isinstance(event, kind))


def test_utterance_is_reported_while_it_is_spoken(whisper, speech):
    with whisper.stream(language="en", beam_size=1, chunk_ms=1500, endpoint_ms=0) as stream:
        assert list(stream.events(timeout=0)) == list(stream.events(timeout=0.01)) == []
        stream.write(speech)
        start, partial = itertools.islice(stream, 2)
        assert start == steno.SpeechStart(time=pytest.approx(0.4, abs=0.3))
        assert isinstance(partial, steno.Partial)
        assert "morning" in partial.text
        stream.flush()
        events = list(itertools.takewhile(lambda event: not isinstance(event, steno.Endpoint), stream))
        assert "welcome" in texts(events, steno.Delta) == texts(events, steno.Segment)

        stream.flush()
        stream.finish()
        assert list(stream) == [steno.Endpoint(time=len(speech) / 16000, cause="flush")]
        assert list(stream) == []
        assert stream.progress.duration == len(speech) / 16000
        with pytest.raises(steno.Error, match="finished"):
            stream.write(speech)


def test_writer_may_run_far_ahead_with_or_without_a_reader(whisper, speech):
    stereo = np.pad(speech, (0, 120 * 16000))[:, None].repeat(2, axis=1)

    def write(stream):
        stream.write(stereo)
        stream.finish()

    with whisper.stream(channels=2, **QUICK) as stream:
        write(stream)
        alone = list(stream)
    with ThreadPoolExecutor() as pool, whisper.stream(channels=2, **QUICK) as stream:
        writing = pool.submit(write, stream)
        assert list(stream) == alone
        writing.result()
    assert "welcome" in texts(alone, steno.Segment)
    assert alone[-1].cause == "pause"


@pytest.mark.parametrize(("how", "status"), [("cancel", "cancelled"), ("close", "closed")])
def test_another_thread_stops_the_reader(whisper, speech, how, status):
    with ThreadPoolExecutor() as pool, whisper.stream(**QUICK) as stream:
        reading = pool.submit(list, stream)
        with pytest.raises(TimeoutError):
            reading.result(0.02)
        getattr(stream, how)()
        assert reading.exception(60).status == status
        for call in (lambda: stream.write(speech), stream.flush, stream.finish, lambda: list(stream)):
            with pytest.raises(steno.Error) as caught:
                call()
            assert caught.value.status == status


def test_stream_survives_bad_samples(whisper):
    with whisper.stream(sample_rate=8000, channels=2) as stream:
        with pytest.raises(steno.Error, match=r"shape \(frames, 2\), not \(160,\)"):
            stream.write(np.zeros(160))
        with pytest.raises(steno.Error, match="finite"):
            stream.write(np.full((80, 2), np.inf))
        with pytest.raises(TypeError, match=r"numpy\.frombuffer"):
            stream.write(bytes(320))
        stream.write(np.zeros((1, 2)))
        stream.finish()
        assert list(stream) == []
        assert stream.progress.duration == 1 / 8000
    with pytest.raises(TypeError, match="'offset' is not an option"):
        whisper.stream(offset=1)


def test_ctrl_c_leaves_a_stream_that_can_be_finished(whisper, speech, interrupt):
    events = []
    with whisper.stream(**QUICK) as stream:
        stream.write(speech)
        interrupt(lambda: events)
        with pytest.raises(KeyboardInterrupt):
            events.extend(stream)
        stream.finish()
        events.extend(stream)
    assert "welcome" in texts(events, steno.Segment)
