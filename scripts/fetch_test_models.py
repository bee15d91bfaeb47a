"""Downloads the real models that the tests use into a folder, unless they are there."""

import sys
from pathlib import Path

MODELS = ["openai/whisper-tiny", "openai/whisper-base", "openai/whisper-small"]
FILES = ["*.json", "merges.txt", "model.safetensors"]


def fetch(repository: str, target: Path) -> None:
    from huggingface_hub import snapshot_download  # slow to import, and seldom needed

    print(f"steno: downloading {repository} to {target}", file=sys.stderr)
    partial = target.with_name(target.name + ".partial")
    snapshot_download(repository, allow_patterns=FILES, local_dir=partial)
    # Without a network, that call takes whatever the folder holds for the model.
    if not (partial / "model.safetensors").is_file():
        raise OSError("the download is incomplete")
    partial.rename(target)


def main() -> int:
    for repository in MODELS:
        target = Path(sys.argv[1], repository.split("/")[1])
        try:
            if not target.is_dir():
                fetch(repository, target)
        except Exception as error:  # the client's errors share no narrower class
            print(f"steno: cannot download {repository}: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
