"""What the programs do about a GPU that is new, slow, wrong or deadly, and what they remember of it."""

import json
import os
import signal
import time
import wave

import pytest
from gpu_support import BEST_TIER, LAYER, PROFILES, on_new_lavapipe, on_old_lavapipe

pytestmark = pytest.mark.slow

RADEON = "radeon-780m"
DISCRETE_UUID = "576a6368-a250-4a92-a960-9a9aa4089b93"


@pytest.fixture
def parakeet(shared):
    return shared("fixtures/parakeet-tdt")


@pytest.fixture
def command(parakeet, tmp_path):
    """Loads the model, and runs next to nothing on it."""
    with wave.open(str(tmp_path / "quiet.wav"), "wb") as quiet:
        quiet.setparams((1, 2, 16000, 0, "NONE", ""))
        quiet.writeframes(bytes(3200))
    return ["transcribe", "-m", parakeet, "-f", "json", tmp_path / "quiet.wav"]


@pytest.fixture
def start(steno, command):
    """Gives the device that was used, and the warnings."""

    def run(*options):
        result = steno(*command, *options)
        return json.loads(result.stdout)["device"], result.stderr

    return run


@on_old_lavapipe
def test_vulkan_is_tested_once_for_each_driver(gpu, start, parakeet, tmp_path):
    played = gpu(RADEON, warm=parakeet)
    assert start() == ("vulkan:0", "")
    assert not any(event.in_probe for event in played.all_events())
    assert played.events("vkGetQueryPoolResults") == []

    update = tmp_path / "update.json"
    update.write_text((PROFILES / f"{RADEON}.json").read_text().replace("0x80014b", "0x80014c"))
    known, played = played.cache, gpu(update, "fail vkCreateDevice")
    played.cache.symlink_to(known)
    assert start()[0] == "cpu"
    assert played.events("vkCreateDevice", in_probe=True)
    assert played.events("vkCreateDevice") == []


@on_old_lavapipe
def test_vulkan_slower_than_the_cpu_is_used_only_when_named(gpu, start):
    played = gpu(RADEON, speedup=1e-3)
    for _ in range(2):
        device, warning = start()
        assert device == "cpu"
        assert "the CPU is faster than AMD Radeon 780M" in warning
    assert played.events("vkCreateDevice") == []
    assert len(played.events("vkCreateDevice", in_probe=True)) == 1
    assert start("--device", "vulkan") == ("vulkan:0", "")
    played.assert_ran("vulkan:0", BEST_TIER)


@on_old_lavapipe
def test_vulkan_that_miscomputes_stays_off_until_the_cache_is_damaged(gpu, start, steno, command):
    played = gpu(RADEON, "spoil vkQueueSubmit plain")
    device, warning = start()
    assert device == "cpu"
    assert "the self-test's product of few rows is off by 100 % in the plain tier" in warning

    played.inject("fail vkCreateDevice")
    assert start() == (device, warning)
    assert "is off by" in steno(*command, "--device", "vulkan", status=1).stderr
    for file in played.cache.iterdir():
        if file.is_file():
            file.write_bytes(file.read_bytes()[::-1])
    assert "vkCreateDevice gave" in start()[1]
    assert played.ran() is None


@on_old_lavapipe
def test_vulkan_goes_on_to_the_next_device_unless_one_is_named(gpu, play, start, steno, command, parakeet):
    played = gpu("integrated-before-discrete", "fail vkCreateDevice vulkan:1")
    played.cache.symlink_to(play(RADEON, warm=parakeet).cache)  # which is the integrated one
    device, warning = start()
    assert device == "vulkan:0"
    played.assert_ran("vulkan:0", BEST_TIER)
    assert "vkCreateDevice gave VK_ERROR_OUT_OF_DEVICE_MEMORY (-2) on Discrete GPU, driver NVIDIA" in warning
    assert "on Discrete GPU" in steno(*command, "--device", f"vulkan:{DISCRETE_UUID}", status=1).stderr


@on_old_lavapipe
@pytest.mark.parametrize("call", ["vkEnumeratePhysicalDevices", "vkDestroyInstance"])
def test_vulkan_that_cannot_even_be_listed_is_left_alone(gpu, start, call):
    played = gpu(RADEON, f"crash {call}")
    device, warning = start()
    assert device == "cpu"
    assert "a process died or hung while listing the devices of the Vulkan drivers" in warning
    events = played.all_events()
    assert all(event.in_probe for event in events)
    assert start() == (device, warning)
    assert played.all_events() == events


@on_new_lavapipe
def test_vulkan_that_dies_of_the_question_for_shapes_gets_the_plain_tier(gpu, start):
    played = gpu(RADEON, "crash vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    device, warning = start()
    assert device == "vulkan:0"
    assert "using the plain tier of AMD Radeon 780M Graphics: a process died" in warning
    played.assert_ran("vulkan:0", "plain")
    assert start("--gpu-tier", "plain") == ("vulkan:0", "")


@on_old_lavapipe
def test_vulkan_compiles_a_new_model_in_a_child_first(gpu, start, parakeet):
    played = gpu(RADEON, "crash vkCreateComputePipelines", warm=parakeet)
    device, warning = start("--precision", "int8")
    assert device == "cpu"
    assert "a process died or hung while compiling the kernel" in warning
    assert played.events("vkGetQueryPoolResults", in_probe=True) == []  # no self-test
    assert played.events("vkCreateComputePipelines") == []


@on_old_lavapipe
def test_vulkan_crash_in_the_program_itself_is_not_repeated(gpu, start, steno, command, parakeet):
    played = gpu(RADEON, "crash vkCreateComputePipelines", warm=parakeet)
    steno(*command, status=-signal.SIGSEGV)
    played.mark()
    device, warning = start()
    assert device == "cpu"
    assert "while compiling the kernel" in warning
    assert played.events("vkCreateDevice") == played.events("vkCreateDevice", in_probe=True) == []


@on_old_lavapipe
def test_vulkan_is_not_blamed_for_an_interrupt(gpu, start, steno, command):
    played = gpu(RADEON, "freeze vkCreateComputePipelines")
    with steno.start(*command) as program:
        while not played.events("injected", in_probe=True):
            assert program.poll() is None
            time.sleep(0.02)
        program.send_signal(signal.SIGINT)
        assert program.wait() == 130
    assert list(played.cache.glob("marker*")) == []
    played.inject("fail vkCreateDevice")
    assert "vkCreateDevice gave" in start()[1]


@on_old_lavapipe
def test_vulkan_is_probed_where_the_cache_cannot_be_written(gpu, start, steno, tmp_path):
    played = gpu(RADEON, "crash vkCreateComputePipelines")
    played.cache.write_text("a file is in the way")
    steno.env["TMPDIR"] = str(tmp_path)
    device, warning = start()
    assert device == "cpu"
    assert "while compiling the kernel" in warning
    assert (tmp_path / f"steno-{os.geteuid()}").stat().st_mode & 0o777 == 0o700


@on_old_lavapipe
def test_vulkan_implicit_layers_are_off_unless_the_user_decides(steno, tmp_path):
    manifest = json.loads((LAYER / "manifest.json").read_text())
    manifest["layer"] |= {
        "library_path": str(LAYER / "libsteno_layer.so"),
        "disable_environment": {"NO": "1"},
    }
    folder = tmp_path / "vulkan/implicit_layer.d"
    folder.mkdir(parents=True)
    (folder / "overlay.json").write_text(json.dumps(manifest))
    steno.env |= {"XDG_DATA_HOME": str(tmp_path), "STENO_LAYER_PROFILE": str(PROFILES / f"{RADEON}.json")}
    steno.env.pop("VK_LOADER_LAYERS_DISABLE", None)
    assert "Radeon 780M" not in steno("--list-devices").stdout
    assert "Radeon 780M" in steno("--list-devices", env={"VK_LOADER_LAYERS_DISABLE": "none"}).stdout
