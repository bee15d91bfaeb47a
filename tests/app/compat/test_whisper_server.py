"""whisper-server's flags and defaults. Its routes and fields are tested with the server's."""

import re

import pytest
from server_support import PROGRAM
from whisper_support import SAMPLE, beside

COMMAND = [PROGRAM.with_name("whisper-server"), "--port", "0"]


@pytest.mark.slow
def test_flags_are_the_defaults_of_requests(serve, tiny):
    flags = ["-ml", 20, "-sow", "-on", 4, "-ot", 2000, "--vad", "-dtw", "tiny", "--convert", "-t", 2, "-nfa"]
    server = serve("-m", tiny, "--request-path", "/a", "--inference-path", "/b", *flags, command=COMMAND)
    assert server.get("/a/health").json() == {"status": "ok"}
    assert server.upload(SAMPLE, path="/inference").status == 404

    reply = server.upload(SAMPLE, {"response_format": "srt"}, "/a/b", {"Origin": "https://example.org"})
    assert reply.headers["Access-Control-Allow-Origin"] == "*"
    cues = re.findall(r"(\d+)\n00:00:0[2-7],\d\d0 --> \S+\n( .+)\n\n", reply.text)
    assert [int(number) for number, _ in cues] == list(range(5, 5 + reply.text.count("-->")))
    assert max(len(text) for _, text in cues) <= 20
    assert "".join(text for _, text in cues).startswith(" This short recording")

    report = server.upload(
        SAMPLE, {"response_format": "verbose_json", "offset_t": 0, "language": "de"}, "/a/b"
    ).json()
    assert (report["language"], report["detected_language"]) == ("german", "english")
    assert all(word["t_dtw"] == round(100 * word["end"]) for it in report["segments"] for word in it["words"])


def test_another_family_is_served_without_warnings(serve, shared):
    server = serve("-m", shared("fixtures/parakeet-tdt"), command=COMMAND)
    reply = server.upload(shared("fixtures/speech/en-08.flac"), path="/inference")
    assert re.fullmatch(r" Yes.*\n", reply.json()["text"], re.DOTALL)
    assert "X-Steno-Warnings" not in reply.headers


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--public www", 2, "--public is refused"),
        ("-pr", 2, "-pr is refused"),
        ("-otxt", 2, "'-otxt'"),
        ("a.wav", 2, "'a.wav'"),
        ("--port 65536", 2, "from 0 to 65535"),
        ("--port 0", 1, "models/ggml-base.en.bin"),
    ],
)
def test_a_failure_names_its_cause(steno, arguments, status, words):
    assert words in beside(steno, "whisper-server")(*arguments.split(), status=status).stderr
