"""Parakeet and Nemotron in every layout that steno reads, through the program."""

import json
import re
import tarfile

import pytest

FOLDERS = ["parakeet-tdt", "parakeet-ctc", "nemotron"]
PEERS_FILES = [
    "parakeet-tdt.parakeet-cpp.f16.gguf",
    "parakeet-tdt.parakeet-cpp.q4_k.gguf",
    "parakeet-tdt.nemo-speech.q8_0.gguf",
    "parakeet-tdt.whisper-cpp.q8_0.bin",
    "nemotron.parakeet-cpp.q8_0.gguf",
    "nemotron.nemo-speech.q8_0.gguf",
]


def words(text):
    return re.findall(r"[\w']+", text.lower())


def edit_distance(wanted, got):
    row = list(range(len(got) + 1))
    for i, word in enumerate(wanted, 1):
        above, row = row, [i]
        for j, other in enumerate(got):
            row.append(min(above[j] + (word != other), above[j + 1] + 1, row[j] + 1))
    return row[-1]


@pytest.fixture(scope="module")
def sentences(shared):
    """The English clips' paths and texts."""
    folder = shared("fixtures/speech")
    lines = (line.split("\t") for line in (folder / "transcripts.tsv").read_text().splitlines())
    return {folder / name: text for name, text in lines if name.startswith("en-")}


def transcribe(steno, model, clips):
    result = steno("transcribe", "-m", model, "--device", "cpu", "-f", "json", *clips)
    return [json.loads(line)["text"] for line in result.stdout.splitlines()]


def describe(steno, model):
    return json.loads(steno("models", "info", model, "--json").stdout)


@pytest.mark.parametrize("name", PEERS_FILES)
def test_a_peer_s_file_hears_the_sentences(steno, shared, sentences, name):
    texts = transcribe(steno, shared(f"fixtures/peers/{name}"), sentences)
    pairs = list(zip(map(words, sentences.values()), map(words, texts), strict=True))
    assert len(pairs) == 16
    assert sum(edit_distance(*pair) for pair in pairs) <= 0.05 * sum(len(wanted) for wanted, _ in pairs)


@pytest.mark.parametrize("name", [*FOLDERS, *(f"peers/{name}" for name in PEERS_FILES[1:])])
def test_a_converted_file_is_the_same_model(steno, shared, name):
    source = shared(f"fixtures/{name}")
    steno("models", "convert", source, "--type", "q8_0", "-o", "converted.gguf")
    before, after = describe(steno, source), describe(steno, "converted.gguf")
    assert before["family"] == ("nemotron" if "nemotron" in name else "parakeet")
    for key in ["family", "name", "parameters", "languages", "shape"]:
        assert after[key] == before[key]
    assert set(after["types"]) == {"q8_0", "f16", "f32"}
    [text] = transcribe(steno, "converted.gguf", [shared("fixtures/speech/en-02.flac")])
    assert words(text) == words("Please open the kitchen window.")


def test_info_spells_out_the_lists_of_a_shape(steno, shared):
    lines = steno("models", "info", shared("fixtures/nemotron")).stdout.splitlines()
    assert "look_aheads: 3 0 1 6 13" in map(str.strip, lines)
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_nemo_archive_is_refused_with_what_to_use(steno, mode):
    with tarfile.open(steno.folder / "model.nemo", mode, format=tarfile.PAX_FORMAT) as archive:
        archive.addfile(tarfile.TarInfo("./model_config.yaml"))
    message = steno("models", "info", "model.nemo", status=1).stderr
    assert all(
        part in message for part in ["'model.nemo'", ".nemo checkpoint", "Hugging Face folder", "GGUF"]
    )
