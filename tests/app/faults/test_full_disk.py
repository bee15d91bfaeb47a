"""A full disk, or a kill, while each program writes each kind of file. tests/app/hub kills downloads."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from cli_support import SAMPLE, files_in, wait_until
from server_support import form
from whisper_support import beside

pytestmark = pytest.mark.slow


class SmallDisk:
    """A tmpfs in a private mount namespace, reached through the process that holds it."""

    cause = "No space left on device"

    def __init__(self, place):
        script = 'mount -t tmpfs -o size=16m steno "$0" && echo && exec cat'
        command = ["sh", "-c", 'exec unshare --map-root-user --mount sh -c "$0" "$1"', script, place]
        self.holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.folder = Path(f"/proc/{self.holder.pid}/root{place}/files")
        self.ballast = self.folder.with_name("ballast")
        if not self.holder.stdout.readline():
            self.close()
            pytest.skip("this user may not make a mount namespace")

    def fill(self, room):
        """Gives the options for a program that is to find it full."""
        space = os.statvfs(self.folder)
        self.ballast.write_bytes(bytes(space.f_bavail * space.f_frsize - room))
        return {}

    def make_room(self):
        self.ballast.unlink()

    def close(self):
        self.holder.communicate()


class SizeLimit:
    """The same for any user, by a limit on the size of files."""

    cause = "File too large"

    def __init__(self, place):
        self.folder = place / "files"

    def fill(self, room):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}

    def make_room(self):
        pass

    def close(self):
        pass


@pytest.fixture(params=[SmallDisk, SizeLimit])
def disk(request, tmp_path_factory):
    made = request.param(tmp_path_factory.mktemp("disk"))
    made.folder.mkdir()
    yield made
    made.close()


# Each writes the file {out}.json.
WRITERS = {
    "transcribe": "steno transcribe -t 1 -m {models}/parakeet.gguf {audio} -o {out}.json",
    "convert": "steno models convert {models}/parakeet.gguf -o {out}.json",
    "whisper-cli": "whisper-cli -t 1 -bs 1 -m {models}/whisper.gguf -f {audio} -oj -of {out}",
    "nemo-speech": "nemo-speech transcribe -m {models}/parakeet.gguf {audio} --json --force -o {out}.json",
    "parakeet-cli": "parakeet-cli bench --model {models}/parakeet.gguf --manifest list --json {out}.json",
}
PRINTERS = [
    "steno models list",
    "steno models info {models}/parakeet.gguf",
    "steno live -m {models}/nemotron.gguf -f json -",
    "whisper-cli -t 1 -bs 1 -m {models}/whisper.gguf -f {audio}",
    "nemo-speech transcribe --model {models}/parakeet.gguf {audio}",
    "parakeet-cli transcribe --model {models}/parakeet.gguf --input {audio}",
]


@pytest.fixture
def prepare(steno, models):
    """Gives the runner and the arguments of one of those commands."""
    (steno.folder / "list").write_text(f"{SAMPLE}\n")

    def fill_in(command, folder=steno.folder, audio=SAMPLE):
        name, *arguments = (
            word.format(models=models, audio=audio, out=folder / "out") for word in command.split()
        )
        return beside(steno, name), arguments

    return fill_in


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


def assert_replaced_by_next_run(run, arguments, folder):
    run(*arguments)
    assert files_in(folder) == ["out.json"]
    assert (folder / "out.json").read_bytes().startswith((b"{", b"GGUF"))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_spares_the_earlier_file(prepare, disk, writer):
    run, arguments = prepare(WRITERS[writer], disk.folder)
    (disk.folder / "out.json").write_bytes(b"earlier")
    result = run(*arguments, status=1, **disk.fill(8192 if writer == "convert" else 0))
    assert any("out.json" in line and disk.cause in line for line in result.stderr.splitlines())
    assert contents(disk.folder) == {"out.json": b"earlier"}
    disk.make_room()
    assert_replaced_by_next_run(run, arguments, disk.folder)


@pytest.mark.parametrize("room", [0, 40960])
def test_a_download_to_a_full_disk_is_resumed(steno, hub, disk, room):
    steno.env["STENO_CACHE"] = str(disk.folder)
    assert disk.cause in steno("models", "pull", "me/model", status=1, **disk.fill(room)).stderr
    assert not list(disk.folder.glob("models-v1/[!.]*"))
    disk.make_room()
    steno("models", "pull", "me/model")
    assert (disk.folder / "models-v1/me+model/model.gguf").read_bytes() == hub.files["model.gguf"]
    assert not files_in(disk.folder / "models-v1/.partial")
    assert bool(hub.ranges("model.gguf")[-1]) == (room > 0)


@pytest.mark.parametrize("command", PRINTERS, ids=lambda command: "-".join(command.split()[:3]))
def test_a_full_standard_output_is_an_error(prepare, command):
    run, arguments = prepare(command)
    with Path("/dev/full").open("wb") as full:
        assert SmallDisk.cause in run(*arguments, stdout=full, status=1).stderr


def kill(process):
    process.kill()
    process.communicate()
    assert process.returncode == -signal.SIGKILL


@pytest.mark.parametrize("writer", ["transcribe", "whisper-cli"])  # the others write all at once
def test_what_a_killed_transcription_left_is_cleared(prepare, tmp_path, writer):
    folder = tmp_path / "results"
    folder.mkdir()
    (folder / "out.json").write_bytes(b"earlier")
    run, arguments = prepare(WRITERS[writer], folder, audio="-")
    process = run.start(*arguments, stdin=subprocess.PIPE)
    process.stdin.write(SAMPLE.read_bytes()[:-1000])
    process.stdin.flush()
    wait_until(lambda: len(files_in(folder)) == 2, process)
    kill(process)
    assert (folder / "out.json").read_bytes() == b"earlier"
    assert_replaced_by_next_run(*prepare(WRITERS[writer], folder), folder)


def test_what_a_killed_conversion_left_is_cleared(steno, prepare, tiny, tmp_path):
    folder = tmp_path / "results"
    folder.mkdir()
    (folder / "out.json").write_bytes(b"earlier")
    process = steno.start("models", "convert", tiny, "-o", folder / "out.json")
    wait_until(lambda: any(path.stat().st_size for path in folder.glob("*.tmp")), process, pause=0.001)
    kill(process)
    assert (folder / "out.json").read_bytes() == b"earlier"
    assert_replaced_by_next_run(*prepare(WRITERS["convert"], folder), folder)


def test_a_full_runtime_cache_is_not_blamed_on_vulkan(steno, models, disk):
    """A probe that could not write its answer would pass for one that crashed."""
    steno.env |= {"STENO_RUNTIME_CACHE": str(disk.folder), "TMPDIR": str(disk.folder)}
    result = steno("transcribe", "-t", 1, "-m", models / "parakeet.gguf", SAMPLE, "-v", **disk.fill(0))
    assert result.stdout
    assert "cannot be written" in result.stderr and "warning" not in result.stderr
    assert not files_in(disk.folder)


def test_a_pipe_that_cannot_be_kept_is_refused(steno, models, disk):
    """An MP4 file may have its index at the end."""
    steno.env["TMPDIR"] = str(disk.folder)
    options = {"input": b"\0\0\0\x18ftypM4A " + bytes(50_000)} | disk.fill(8192)
    result = steno("transcribe", "-m", models / "parakeet.gguf", "--device", "cpu", "-", status=1, **options)
    assert "temporary file" in result.stderr and disk.cause in result.stderr
    assert not files_in(disk.folder)


def open_files(server):
    links = Path(f"/proc/{server.process.pid}/fd").iterdir()
    return [os.path.realpath(link) for link in links]


def test_an_upload_has_no_name_and_one_that_cannot_be_kept_is_refused(serve, models):
    server = serve("-m", models / "parakeet.gguf")
    with server.begin_upload(10**6) as connection:
        connection.sendall(form(SAMPLE)[:-100])
        wait_until(lambda: any(path.endswith("(deleted)") for path in open_files(server)))
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    reply = server.upload(SAMPLE)
    assert reply.status == 500
    assert SizeLimit.cause in reply.json()["error"]["message"]
    assert server.upload(SAMPLE.read_bytes()[:50_000]).status == 200
    wait_until(lambda: not any(path.endswith("(deleted)") for path in open_files(server)))
