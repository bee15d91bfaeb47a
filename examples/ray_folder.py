"""Transcribes a folder on Ray Data, with one model in each worker, into files of JSON lines.

    python ray_folder.py calls/ results/ --model parakeet-v3 --workers 16 --threads 4

Both folders must be at the same path on every machine. A file that fails gives a row with an "error".
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ray
import steno

FILES_AT_ONCE = 8  # in a worker, whose model batches their windows together


class Transcriber:
    def __init__(self, model: str, threads: int) -> None:
        self.model = steno.Model(model, threads=threads)

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[Any]]:
        with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
            rows = list(pool.map(self.transcribe, batch["item"]))
        return {column: [row[column] for row in rows] for column in rows[0]}

    def transcribe(self, path: bytes) -> dict[str, Any]:
        """A column has one type in all rows, so what is missing is empty rather than None."""
        file = path.decode(errors="replace")
        row = {"file": file, "text": "", "language": "", "duration": 0.0, "warnings": "", "error": ""}
        try:
            transcript = self.model.transcribe(os.fsdecode(path))
        except steno.Error as error:
            return row | {"error": str(error)}
        return row | {
            "text": transcript.text,
            "language": transcript.language or "",
            "duration": transcript.duration,
            "warnings": "; ".join(warning.message for warning in transcript.warnings),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recordings", type=Path, help="a folder, which is searched with its subfolders")
    parser.add_argument("results", type=Path, help="a folder for the results")
    parser.add_argument("--model", default="whisper-small", help="a name, or an absolute path")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--threads", type=int, default=2, help="CPU cores for each worker")
    parser.add_argument("--gpus", type=float, default=0, help="GPUs to reserve for each worker")
    arguments = parser.parse_args()

    # As bytes, since Ray's strings must be UTF-8 and a file's name need not be.
    paths = sorted(bytes(path) for path in arguments.recordings.resolve().rglob("*") if path.is_file())
    if not paths:
        parser.error(f"there are no files in {arguments.recordings}")

    ray.init(include_dashboard=False)  # joins the cluster at RAY_ADDRESS, or starts one on this machine
    rows = ray.data.from_items(paths).map_batches(
        Transcriber,
        fn_constructor_args=(arguments.model, arguments.threads),
        compute=ray.data.ActorPoolStrategy(size=arguments.workers),
        batch_size=FILES_AT_ONCE,
        num_cpus=arguments.threads,
        num_gpus=arguments.gpus,
    )
    # The workers may hold every core, and results should not wait for them to end.
    rows.write_json(str(arguments.results.resolve()), ray_remote_args={"num_cpus": 0})


if __name__ == "__main__":
    main()
