"""How each engine is started, and where its text is found."""

import hashlib
import json
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
STENO = BUILD / "release/bin/steno"
ROW_MS = 80  # one row of a FastConformer encoder


@dataclass(frozen=True)
class Settings:
    """What is the same for all."""

    threads: int
    beam_size: int
    language: str
    device: str = "cpu"  # or "vulkan"; only Whisper's comparison has a choice


@dataclass(frozen=True)
class Feed:
    """How one recording's samples are written to standard input."""

    chunk_ms: int
    paced: bool  # as a microphone gives them, not as fast as they are taken


@dataclass(frozen=True)
class Engine:
    name: str
    command: list[str]  # the recordings follow it, unless it has a feed
    read_texts: Callable[[str, list[Path]], list[str]]  # from its standard output and the recordings' paths
    feed: Feed | None = None


def read_json_lines(output: str, _paths: list[Path]) -> list[str]:
    return [json.loads(line)["text"] for line in output.split("\n") if line]


def read_plain_text(output: str, _paths: list[Path]) -> list[str]:
    """parakeet.cpp prints a stream's text twice: as it comes, and then whole."""
    return [" ".join(output.rpartition("[stream:final]")[2].split())]


def take_text_files(_output: str, paths: list[Path]) -> list[str]:
    texts = []
    for path in paths:
        result = Path(f"{path}.txt")
        texts.append(result.read_text(encoding="utf-8", errors="replace"))
        result.unlink()
    return texts


def steno(program: Path, model: Path, flags: str, settings: Settings) -> Engine:
    command = [str(program), "transcribe", "-m", str(model), "--device", settings.device, "-f", "json", "-q"]
    command += ["-t", str(settings.threads), "--beam-size", str(settings.beam_size), "-l", settings.language]
    return Engine(f"steno {flags}".strip(), command + shlex.split(flags), read_json_lines)


def whisper_cpp(program: Path, model: Path, flags: str, settings: Settings) -> Engine:
    command = [str(program), "-m", str(model), "--no-prints", "--output-txt"]
    command += ["--no-gpu"] if settings.device == "cpu" else []
    command += ["-t", str(settings.threads), "-bs", str(settings.beam_size), "-l", settings.language]
    return Engine(f"whisper.cpp {model.stem} {flags}".strip(), command + shlex.split(flags), take_text_files)


def steno_live(program: Path, model: Path, feed: Feed, settings: Settings) -> Engine:
    command = [str(program), "live", "-", "-m", str(model), "--device", "cpu", "-q"]
    command += ["-t", str(settings.threads), "-l", settings.language, "--chunk-ms", str(feed.chunk_ms)]
    return Engine("steno paced" if feed.paced else "steno catching up", command, read_plain_text, feed)


def whisper_cpp_parakeet(program: Path, model: Path, settings: Settings) -> Engine:
    command = [str(program), "-m", str(model), "--no-gpu", "--no-prints", "-t", str(settings.threads)]
    return Engine("whisper.cpp", command, read_plain_text)


def parakeet_cpp(program: Path, model: Path, settings: Settings, *, streaming: bool = False) -> Engine:
    """It streams only in the model's default chunks."""
    command = ["env", "PARAKEET_DEVICE=cpu", str(program), "transcribe", "--model", str(model)]
    command += ["--threads", str(settings.threads), "--lang", settings.language]
    command += ["--stream"] if streaming else []
    return Engine("parakeet.cpp", [*command, "--input"], read_plain_text)


def nemo_speech(program: Path, model: Path, settings: Settings, *, chunk_ms: int | None = None) -> Engine:
    """It always asks for four threads, so OpenMP is told the limit."""
    command = ["env", f"OMP_THREAD_LIMIT={settings.threads}", str(program), "transcribe", "-m", str(model)]
    command += ["--device", "cpu", "--quiet", "--no-warmup", "-l", settings.language]
    if chunk_ms:
        command += ["--stream", f"--asr.streaming.rnnt_right_context={chunk_ms // ROW_MS - 1}"]
    return Engine("NeMo-Speech.cpp", command, read_plain_text)


def faster_whisper(model: Path, mode: str, settings: Settings) -> Engine:
    command = [sys.executable, str(Path(__file__).with_name("run_faster_whisper.py")), mode, str(model)]
    command += [str(settings.threads), str(settings.beam_size), settings.language]
    return Engine(f"faster-whisper int8 {mode}", command, read_json_lines)


def convert_for_faster_whisper(model: Path, cache: Path) -> Path:
    """The CTranslate2 copy of a Hugging Face folder, stored as int8 so that it loads at its fastest."""
    model = model.resolve()
    converted = cache / f"{model.name}-{hashlib.sha256(bytes(model)).hexdigest()[:8]}"
    if converted.exists():
        return converted
    print(f"converting {model} into {converted}", file=sys.stderr)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        unfinished = Path(scratch, "model")
        command = [f"{sysconfig.get_path('scripts')}/ct2-transformers-converter", "--quantization", "int8"]
        command += ["--model", str(model), "--output_dir", str(unfinished)]
        command += ["--copy_files", "tokenizer.json", "preprocessor_config.json"]
        subprocess.run(command, check=True, stdout=sys.stderr)
        unfinished.rename(converted)
    return converted
