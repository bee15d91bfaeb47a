"""Files, forms and replies in all their kinds, on models that cost next to nothing."""

import http.client
import json
import re

import pytest
from server_support import BOUNDARY, FORM_TYPE, PATIENCE, ROOT, Reply, form

WINDOW, APPLES = "Please open the kitchen window.", "Hello, my brother will bring 12 apples tomorrow."
PATH = "/v1/audio/transcriptions"


@pytest.fixture(scope="module")
def server(serve_module, small, shared):
    nemotron = shared("fixtures/nemotron")
    return serve_module("-m", f"{small}/", "-m", f'our/"live"={nemotron}', "--access-log", "-vv")


@pytest.fixture(scope="module")
def window(clip):
    return clip("en-02")


def test_a_model_is_chosen_by_name(server, clip):
    assert [model["id"] for model in server.get("/v1/models").json()["data"]] == [
        "parakeet-tdt",
        'our/"live"',
    ]
    assert server.get("/v1/models/our/%22live%22").json()["streams_natively"]
    result = server.upload(clip("es-02"), {"model": 'our/"live"', "languages[]": ["es-ES"]}).json()
    assert (result["text"], result["languages"]) == ("¿Dónde está la lámpara de Lucía?", [{"code": "es-ES"}])
    assert server.metrics()[r'steno_model_loaded{model="our/\"live\""}'] == 1


@pytest.mark.parametrize("ending", ["mp3", "m4a", "webm", "ogg"])
def test_the_contents_tell_the_format(server, window, ffmpeg, tmp_path, ending):
    ffmpeg("-i", window, "-ar", 48000, "-ac", 2, tmp_path / f"a.{ending}")
    assert server.upload(tmp_path / f"a.{ending}").json()["text"] == WINDOW


def test_an_upload_cannot_name_another_file(server, window):
    playlists = [
        f"ffconcat version 1.0\nfile '{window}'\n",
        f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:3,\n{window}\n#EXT-X-ENDLIST\n",
        str(window),
    ]
    for playlist in playlists:
        assert server.upload(playlist.encode()).refusal() == (400, "format")


def test_documents_are_those_of_the_command(server, steno, small, window):
    formats = ["text", "srt", "vtt", "tsv", "lrc", "json"]
    steno("transcribe", "-m", small, window, "--output-dir", ".", "-f", ",".join(formats))
    written = {name: (steno.folder / f"en-02.{name.replace('text', 'txt')}").read_text() for name in formats}
    documents = server.upload(window, {"documents[]": formats}).json()["documents"]
    assert json.loads(documents.pop("json"))["segments"] == json.loads(written.pop("json"))["segments"]
    assert documents == written
    for name in ["srt", "vtt", "tsv", "lrc"]:
        assert server.upload(window, {"response_format": name}).text == written[name]


def test_only_the_times_that_were_asked_for(server, window):
    def members(**fields):
        return {"segments", "words"} & set(
            server.upload(window, {"response_format": "verbose_json"} | fields).json()
        )

    assert members() == {"segments"}
    assert members(timestamp_granularities="word") == {"words"}


def test_a_stream_can_carry_all_that_a_page_needs(server, window):
    fields = {"stream": "true", "response_format": "verbose_json", "timestamp_granularities[]": "word"}
    delta, done = server.upload(window, fields | {"documents[]": "srt"}).events()
    assert delta["delta"] == done["text"] == WINDOW
    assert "".join(word["word"] for word in delta["segment"]["words"]) == delta["segment"]["text"]
    assert WINDOW in done["documents"]["srt"]


def test_channels_are_speakers(server, clip, ffmpeg, tmp_path):
    mix = "[0]adelay=5000[late];[1]apad[early];[late][early]join"
    ffmpeg("-i", clip("en-02"), "-i", clip("en-03"), "-filter_complex", mix, tmp_path / "call.wav")
    fields = {"response_format": "diarized_json", "split_channels": "true"}
    result = server.upload(tmp_path / "call.wav", fields).json()
    assert [(s["speaker"], s["text"]) for s in result["segments"]] == [("B", APPLES), ("A", WINDOW)]
    assert result["text"] == f"{APPLES} {WINDOW}"
    events = server.upload(tmp_path / "call.wav", fields | {"stream": "true"}).events()
    assert {e["speaker"] for e in events if e["type"] == "transcript.text.segment"} == {"A", "B"}
    assert events[-1]["text"] == result["text"]


def test_silence_after_speech_is_empty(server, window, ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "anullsrc", "-t", 1, tmp_path / "silence.wav")
    assert server.upload(window).json()["text"] == WINDOW
    assert server.upload(tmp_path / "silence.wav").json()["text"] == ""
    assert server.upload(tmp_path / "silence.wav", {"response_format": "srt"})[::2] == (200, "")
    assert [event["text"] for event in server.upload(tmp_path / "silence.wav", {"stream": 1}).events()] == [
        ""
    ]


def test_warnings_reach_the_caller(server, window, ffmpeg, tmp_path):
    ffmpeg("-i", window, tmp_path / "a.wav")
    cut = (tmp_path / "a.wav").read_bytes()[:-9000]
    result = server.upload(cut, {"prompt": "Notes."}).json()
    assert result["text"] == WINDOW
    assert {warning["code"] for warning in result["warnings"]} == {"audio_cut_off", "option_without_effect"}
    assert server.upload(cut, {"response_format": "text"}).headers["X-Steno-Warnings"] == "audio_cut_off"


def test_a_form_may_come_in_any_pieces(server, window):
    fields = {
        "prompt": "",
        "response_format": "verbose_json",
        "timestamp_granularities[]": ["word", "segment"],
    }
    body = form(window, fields)
    with server.begin_upload(None) as connection:
        pieces = [
            *(body[i : i + 1] for i in range(600)),
            body[600:-40],
            *(bytes([b]) for b in body[-40:]),
            b"",
        ]
        connection.sendall(b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces))
        assert Reply.receive(connection).json() == server.upload(window, fields).json()


def test_a_connection_serves_many_requests(server, window):
    connection = http.client.HTTPConnection(server.host, server.port, timeout=PATIENCE)
    requests = [
        ("GET", "/missing", None),
        ("POST", PATH + "?stream=true", form(window)),
        ("HEAD", "/health", None),
    ]
    ports = set()
    for (method, path, body), status in zip(requests, [404, 200, 200], strict=True):
        connection.request(method, path, body, FORM_TYPE)
        assert Reply.read(connection.getresponse()).status == status
        ports.add(connection.sock.getsockname())
    connection.close()
    assert len(ports) == 1


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"response_format": "docx"}, "response_format must be json, text,"),
        ({"stream": "maybe"}, "stream must be a boolean"),
        ({"temperature": "nan"}, "temperature must be a number"),
        ({"beam_size": "1e99"}, "beam_size must be a whole number"),
        ({"timestamp_granularities[]": ["word", "letter"]}, "must be segment or word"),
        ({"prompt": b"caf\xe9"}, "prompt must be UTF-8"),
        ({"language": b"en\0de"}, "language must be UTF-8"),
        ({"language": "de"}, "does not know the language"),
        ({"keywords[]": ["a" * 100] * 700}, "at most 64 KiB"),
        ({"other": ["a"] * 1100}, "more than 1024 fields"),
        ({"audio": "a" * (5 << 20)}, "more than 4 MiB"),
        ({"file": "another"}, "more than one 'file'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_field_is_named(server, window, fields, words):
    reply = server.upload(window, fields)
    assert reply.status == 400 and words in reply.json()["error"]["message"]


def test_a_malformed_body_is_refused(server, window):
    whole = form(window)
    for body in [b"", b"text", whole[:-20], whole[:60], whole.replace(b'name="file"; ', b"", 1)]:
        assert server.request("POST", PATH, body, FORM_TYPE).status == 400
    for kind in ["audio/flac", "multipart/form-data", f"multipart/form-data; boundary=not{BOUNDARY}"]:
        assert server.request("POST", PATH, whole, {"Content-Type": kind}).status == 400
    unquoted = server.request("POST", PATH, whole.replace(b'"file"', b"file", 1), FORM_TYPE)
    assert unquoted.status == 400 and "name in quotes" in unquoted.text
    assert server.upload(b"").refusal() == (400, "format")
    assert server.upload(window, path="/v1/audio/translations").refusal() == (400, "unsupported")


@pytest.mark.parametrize(
    "path", ["/audio/transcriptions", "/v1/v1/audio/transcriptions", "/v1/audio/transcriptions/"]
)
def test_a_wrong_base_url_is_told_the_route(server, path):
    reply = server.upload(b"", path=path)
    assert reply.refusal() == (404, "route_not_found")
    assert reply.json()["error"]["message"].endswith("did you mean /v1/audio/transcriptions?")


def test_a_path_sent_in_place_of_its_file_is_explained(server):
    reply = server.upload(None, {"file": "talk.mp3"})
    assert reply.refusal() == (400, "format")
    assert "-F file=@PATH" in reply.text
    assert "curl" not in server.upload(b"talk.mp3").text


def test_wrong_routes_and_methods(server):
    assert server.get("/load%ff").refusal() == (404, "route_not_found")
    reply = server.get(PATH)
    assert (reply.status, reply.headers["Allow"]) == (405, "POST")
    assert server.request("GET", "/health", b"body").refusal() == (400, "unexpected_body")


def test_the_log_holds_nothing_of_a_request(server, window):
    fields = {"prompt": "walrus", "keywords[]": "narwhal", "response_format": "verbose_json"}
    reply = server.upload(window, fields, PATH + "?secret=manatee")
    server.upload(window, {"language": "dugong"})
    server.upload(window, {"model": "beluga"})
    server.get("/v1/models/porpoise")
    server.await_metric("steno_open_uploads", 0)
    assert re.search(rf"request {reply.headers['X-Request-Id'][4:]} from \S+ POST {PATH} 200 in", server.log)
    assert not re.search("kitchen|walrus|narwhal|manatee|dugong|beluga|porpoise", server.log)


def test_metrics_count_uploads(server, window):
    server.await_metric("steno_open_uploads", 0)
    before = server.metrics()
    duration = server.upload(window, {"response_format": "verbose_json"}).json()["duration"]
    server.await_metric("steno_open_uploads", 0)
    added = {name: value - before.get(name, 0) for name, value in server.metrics().items()}
    assert added[f'steno_http_requests_total{{route="{PATH}",status="200"}}'] == 1
    assert (
        added['steno_upload_duration_seconds_bucket{le="+Inf"}']
        == added["steno_upload_duration_seconds_count"]
        == 1
    )
    assert added["steno_upload_audio_seconds_total"] == pytest.approx(duration, abs=1e-3)
    manual = (ROOT / "docs/server.md").read_text()
    assert all(f"`{name}`" in manual for name in re.findall(r"# TYPE (\S+)", server.get("/metrics").text))


def test_uploads_are_kept_in_tmpdir_and_leave_nothing(serve, small, window, tmp_path):
    folder = tmp_path / "uploads"
    server = serve("-m", small, env={"TMPDIR": str(folder)})
    assert server.upload(window).json()["error"]["code"] == "io"
    folder.mkdir()
    assert server.upload(window).json()["text"] == WINDOW
    assert not list(folder.iterdir())
