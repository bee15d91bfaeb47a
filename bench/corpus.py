"""Recordings with reference texts: preparing them for every engine alike, and scoring what comes back."""

import subprocess
import wave
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import jiwer
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

SAMPLE_RATE = 16000
BYTES_PER_SECOND = 2 * SAMPLE_RATE
PAUSE = bytes(BYTES_PER_SECOND // 2)
UNSPACED_LANGUAGES = {"zh", "yue", "ja", "th", "lo", "my", "km"}


@dataclass(frozen=True)
class Recording:
    path: Path
    seconds: float
    reference: str


def read_clips(folder: Path, minutes: float) -> Iterator[tuple[bytes, str]]:
    """16-bit samples and text of the clips of transcripts.tsv, in its order, for as long as they fit."""
    seconds = 0.0
    for line in (folder / "transcripts.tsv").read_text(encoding="utf-8-sig").splitlines():
        if not line.strip():
            continue
        name, _, text = line.partition("\t")
        command = ["ffmpeg", "-nostdin", "-v", "error", "-i", str((folder / name).resolve())]
        command += ["-ac", "1", "-ar", str(SAMPLE_RATE), "-f", "s16le", "-"]
        samples = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        seconds += len(samples + PAUSE) / BYTES_PER_SECOND
        if seconds > minutes * 60:
            return
        yield samples, text


def write_recording(path: Path, clips: Iterable[tuple[bytes, str]]) -> Recording:
    """The clips as one WAV file, with a pause between each two."""
    texts: list[str] = []
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for samples, text in clips:
            file.writeframes(PAUSE + samples if texts else samples)
            texts.append(text)
        return Recording(path, file.getnframes() / SAMPLE_RATE, " ".join(texts))


def write_opening(path: Path, recording: Recording, seconds: float) -> Recording:
    """The first seconds of a recording, with no reference."""
    with wave.open(str(recording.path)) as file:
        return write_recording(path, [(file.readframes(round(seconds * SAMPLE_RATE)), "")])


def repeat_clips(folder: Path, minutes: float, copies: int) -> Iterator[tuple[bytes, str]]:
    for _ in range(copies):
        yield from read_clips(folder, minutes)


def prepare(folder: Path, scratch: Path, minutes: float, *, joined: bool, copies: int = 1) -> list[Recording]:
    clips = repeat_clips(folder, minutes, copies)
    groups = [clips] if joined else ([clip] for clip in clips)
    recordings = [write_recording(scratch / f"{i}.wav", group) for i, group in enumerate(groups)]
    return [recording for recording in recordings if recording.seconds > 0]


class Scorer:
    """Whisper's normalisers, then edit distance in words, or in characters where a script has no spaces."""

    def __init__(self, language: str) -> None:
        self.by_character = language in UNSPACED_LANGUAGES
        self.normalise = EnglishTextNormalizer() if language == "en" else BasicTextNormalizer()

    def units(self, text: str) -> list[str]:
        words = self.normalise(text).split()
        return list("".join(words) if self.by_character else words)

    def count(self, recordings: list[Recording], texts: list[str]) -> dict[str, int]:
        references = [" ".join(self.units(recording.reference)) for recording in recordings]
        alignment = jiwer.process_words(references, [" ".join(self.units(text)) for text in texts])
        return {kind: getattr(alignment, kind) for kind in ("substitutions", "deletions", "insertions")}
