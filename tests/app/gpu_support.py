"""Other machines' GPUs, played on lavapipe by the test layer. docs/gpu-profiles.md is the manual."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import wave
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROFILES = ROOT / "tests/compute/vulkan/profiles"
PROGRAM = Path(os.environ.get("STENO_BIN", ROOT / "build/test/bin/steno")).resolve()
LAYER = PROGRAM.parents[1] / "tests/layer"

COOPERATIVE = bool(os.environ.get("STENO_TEST_VULKAN_COOPERATIVE"))
BEST_TIER = "cooperative" if COOPERATIVE else "plain"
FAST = 1e6  # times lavapipe's speed, which beats any CPU

# CI has a lavapipe of each kind, and a slow test needs only one of them.
on_new_lavapipe = pytest.mark.skipif(not COOPERATIVE, reason="runs on a lavapipe with cooperative matrices")
on_old_lavapipe = pytest.mark.skipif(COOPERATIVE, reason="runs on a lavapipe without cooperative matrices")


class Event(NamedTuple):
    """A line of the layer's log."""

    name: str  # a Vulkan call, "injected", "rejected" or "full"
    words: list[str]
    in_probe: bool  # its process is not the test's own child, but the program's


class Played:
    """A profile, by its name or path, with its log, faults and GPU cache in `folder`. Programs need `env`."""

    def __init__(self, profile, folder, speedup=FAST):
        self.path = profile if isinstance(profile, Path) else PROFILES / f"{profile}.json"
        self.log, self.faults, self.cache = folder / "log", folder / "faults", folder / "cache"
        folder.mkdir(parents=True, exist_ok=True)
        self.log.write_text("")
        self.skipped = 0
        vulkan = json.loads(self.path.read_text())["vulkan"]
        self.devices = [device["profile"] for device in vulkan["devices"]]
        search = "VK_LAYER_PATH" if "VK_LAYER_PATH" in os.environ else "VK_ADD_LAYER_PATH"
        self.env = {
            search: joined(LAYER, search),
            "VK_INSTANCE_LAYERS": joined("VK_LAYER_STENO_profile", "VK_INSTANCE_LAYERS"),
            "NODEVICE_SELECT": "1",  # Mesa's own layer would reorder the devices
            "GALLIVM_PERF": "nopt",  # lavapipe optimises a kernel for longer than a test runs it
            "STENO_LAYER_PROFILE": str(self.path),
            "STENO_LAYER_SPEEDUP": str(speedup),
            "STENO_LAYER_LOG": str(self.log),
            "STENO_LAYER_FAULTS": str(self.faults),
            "STENO_RUNTIME_CACHE": str(self.cache),
        }
        if not vulkan["loader"]:
            (folder / "libvulkan.so.1").write_text("")
            self.env["LD_LIBRARY_PATH"] = joined(folder, "LD_LIBRARY_PATH")

    def inject(self, *faults):
        """Replaces the faults, in running programs too, whose counts of calls start again."""
        draft = self.faults.with_suffix(".draft")
        draft.write_text("".join(f"{fault}\n" for fault in faults))
        draft.replace(self.faults)

    def all_events(self):
        lines = [line.split() for line in self.log.read_text().split("\n")[:-1]]
        return [Event(name, words, int(parent) != os.getpid()) for _, parent, name, *words in lines]

    def mark(self):
        """What has happened so far no longer counts, but for rejections."""
        self.skipped = len(self.all_events())

    def events(self, name, in_probe=False):
        """The words after that name, for each time that it was logged."""
        found = self.all_events()[self.skipped :]
        return [event.words for event in found if (event.name, event.in_probe) == (name, in_probe)]

    def ran(self):
        """The device and the highest tier whose kernels the program itself submitted, or None."""
        work = {(device, tier) for device, tier in self.events("vkQueueSubmit") if tier != "copies"}
        assert len({device for device, _ in work}) <= 1, work
        return min(work, default=None)  # "cooperative" comes before "plain"

    def assert_ran(self, device="vulkan:0", tier=BEST_TIER):
        assert self.ran() == (device, tier), self.ran()

    def assert_made_nothing(self):
        """Since the mark."""
        made = self.events("vkCreateComputePipelines") + self.events("vkAllocateMemory")
        assert not made, made

    def assert_rejected_nothing(self):
        rejected = [" ".join(event.words) for event in self.all_events() if event.name == "rejected"]
        assert not rejected, rejected


def joined(first, variable):
    return os.pathsep.join(filter(None, [str(first), os.environ.get(variable)]))


def warmed_cache(profile, model, store):
    """A GPU cache under `store` in which the self-test has passed and the model has been loaded."""
    folder = store / f"gpu-{Path(profile).stem}"
    done = folder / hashlib.sha256(bytes(model)).hexdigest()
    if not done.exists():
        played = Played(profile, folder)
        with wave.open(str(folder / "silence.wav"), "wb") as silence:
            silence.setparams((1, 2, 16000, 0, "NONE", ""))
            silence.writeframes(bytes(3200))
        command = [PROGRAM, "transcribe", "-m", model, folder / "silence.wav"]
        subprocess.run(command, env=os.environ | played.env, check=True, timeout=600)
        played.cache.mkdir(exist_ok=True)
        done.touch()
    return folder / "cache"


@pytest.fixture(scope="session")
def play(tmp_path_factory):
    """`play(profile, *faults, warm=None, speedup=FAST)` gives a `Played`. `warm` is a model: the cache then
    starts as a copy of one that knows the GPU and that model, so no self-test runs. Unless the model is
    loaded with other options, no child starts either."""
    base = tmp_path_factory.getbasetemp()
    store = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def start(profile, *faults, warm=None, speedup=FAST):
        assert (LAYER / "libsteno_layer.so").is_file(), "build the target steno_layer"
        played = Played(profile, tmp_path_factory.mktemp("gpu"), speedup)
        if warm:
            with (store / f"gpu-{Path(profile).stem}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                shutil.copytree(warmed_cache(profile, Path(warm), store), played.cache)
        played.inject(*faults)
        return played

    return start


@pytest.fixture
def gpu(steno, play, request):
    """As `play`, for all that `steno` runs from then on. The test fails if the layer rejects anything."""
    assert "vulkan" in request.node.name, "only a test with that word in its name is given a driver"
    all_played = []

    def start(*arguments, **options):
        all_played.append(play(*arguments, **options))
        steno.env |= all_played[-1].env
        return all_played[-1]

    yield start
    for played in all_played:
        played.assert_rejected_nothing()
