"""`steno models` on local files, and `steno bench`. Downloads are tested with the hub."""

import json
import re

import pytest
from cli_support import LATE_WORD, SAMPLE, files_in, sentence


def test_the_table_and_the_json_list_the_same_models(steno):
    listing = json.loads(steno("models", "list", "--json").stdout)
    assert listing["cache"].startswith(str(steno.cache))
    names = [model["name"] for model in listing["models"]]
    assert listing["default"] in names
    assert {(model["state"], model["path"]) for model in listing["models"]} == {("absent", None)}
    rows = steno("models", "list").stdout.split("\n\n")[0].splitlines()[1:]
    assert [row.split()[0] for row in rows] == names


def test_info(steno, tiny):
    description = json.loads(steno("models", "info", tiny, "--json").stdout)
    assert (description["family"], description["name"]) == ("whisper", "whisper-tiny")
    text = steno("models", "info", tiny).stdout
    assert re.search(rf"^parameters +{description['parameters']}$", text, re.MULTILINE)
    assert set(description["languages"]) <= set(text.split())
    assert max(map(len, text.splitlines())) <= 80


def test_info_downloads_nothing(steno):
    assert "steno models pull whisper-base" in sentence(steno("models", "info", "whisper-base", status=1))


@pytest.mark.slow
def test_a_converted_model_is_smaller_and_transcribes(steno, transcribe, tiny):
    steno("models", "convert", tiny, "-o", "tiny.gguf")
    assert files_in(steno.folder) == ["tiny.gguf"]
    assert (steno.folder / "tiny.gguf").stat().st_size < (tiny / "model.safetensors").stat().st_size / 3
    assert "q8_0" in json.loads(steno("models", "info", "tiny.gguf", "--json").stdout)["types"]
    assert LATE_WORD in transcribe("-m", "tiny.gguf", SAMPLE).stdout.lower()


@pytest.mark.parametrize("command", ["models info", "models convert -o out.gguf", "bench -m"])
def test_what_is_not_a_model_is_one_sentence(steno, command):
    assert SAMPLE.name in sentence(steno(*command.split(), SAMPLE, status=1))
    assert files_in(steno.folder) == []


@pytest.mark.slow
def test_bench_on_a_shape_as_json(steno):
    report = json.loads(
        steno("bench", "--shape", "whisper-tiny", "--device", "cpu", "-t", "2", "--json").stdout
    )
    assert (report["device"], report["threads"]) == ("cpu", 2)
    assert min(report["load_ms"], report["encode_ms"], report["step_ms"]["1"], report["step_ms"]["5"]) > 0
    floors = report["floors"]
    assert min(floors["features_ms"], floors["encode_ms"], *floors["step_ms"].values()) > 0


@pytest.mark.slow
def test_bench_on_a_model_as_a_table(steno, tiny):
    table = steno("bench", "-m", tiny, "--device", "cpu", "--batch", "2").stdout
    assert re.search(r"decoder step, beam size 5 +[\d.]+ ms", table)
    assert re.search(r"batch of 2 windows\n +encoder, for each window +[\d.]+ ms.*\n +decoder step", table)


def test_bench_refuses_an_unknown_shape(steno):
    assert "whisper-huge" in sentence(steno("bench", "--shape", "whisper-huge", "--device", "cpu", status=2))
