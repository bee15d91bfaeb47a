"""faster-whisper as a program: MODE MODEL THREADS BEAM_SIZE LANGUAGE FILE... gives a JSON line per file."""

import json
import sys

from faster_whisper import BatchedInferencePipeline, WhisperModel


def main() -> None:
    mode, folder, threads, beam_size, language, *paths = sys.argv[1:]
    model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=int(threads))
    engine = BatchedInferencePipeline(model) if mode == "batched" else model
    for path in paths:
        segments, _ = engine.transcribe(path, language=language, beam_size=int(beam_size))
        print(json.dumps({"text": "".join(segment.text for segment in segments)}))


if __name__ == "__main__":
    main()
