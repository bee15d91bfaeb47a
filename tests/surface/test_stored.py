"""Converted models and caches that released versions wrote must open whole, for good."""

import json
import struct

import pytest
from surface_support import STORED, WHISPER, observe_stored

VERSIONS = sorted(path.stem for path in STORED.glob("*.json"))


def holds(now, then):
    """A description may have gained keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return now == then


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_what_a_release_stored_gives_the_same(product, version):
    product.restore(version)
    before = contents(product.cache)
    expected, found = json.loads((STORED / f"{version}.json").read_text()), observe_stored(product)
    assert found.keys() == expected.keys()
    for name, then in expected.items():
        assert holds(found[name]["info"], then["info"]), name
        assert found[name]["text"] == then["text"], name
        assert found[name]["avg_logprob"] == pytest.approx(then["avg_logprob"], abs=1e-3), name
    assert before.items() <= contents(product.cache).items()


def test_a_newer_model_file_is_refused_by_its_version(product):
    product.restore(VERSIONS[0])
    [path] = product.cache.rglob(WHISPER.rpartition("/")[2])
    key = b"steno.layout_version" + struct.pack("<I", 4)  # and the type u32
    newer = product.folder / "newer.gguf"
    newer.write_bytes(path.read_bytes().replace(key + struct.pack("<I", 1), key + struct.pack("<I", 99)))
    result = product.attempt("steno", "transcribe", product.greeting, "-m", newer)
    assert result.returncode == 1
    assert all(words in result.stderr.decode() for words in ["newer.gguf", "newer steno", "layout 99"])


def test_a_newer_cache_is_neither_read_nor_touched(product):
    product.restore(VERSIONS[0])
    newer = (product.cache / "models-v1").rename(product.cache / "models-v99")
    before = contents(newer)
    [listing] = product.objects("models", "list", "--json")
    assert {model["state"] for model in listing["models"]} == {"absent"}
    product.run("steno", "models", "remove", WHISPER, status=1)
    assert contents(newer) == before
