"""`steno doctor`."""

import json
import re

import pytest
from gpu_support import BEST_TIER, PROFILES, on_new_lavapipe, on_old_lavapipe


def doctor(steno, *options):
    return json.loads(steno("doctor", "--json", *options).stdout)


def profiles_of(report):
    return [device["profile"] for device in report["vulkan"]["devices"]]


def test_the_build_and_the_processor_are_reported(steno):
    report = doctor(steno)
    assert f"steno {report['steno']['version']}\n" == steno("--version").stdout
    assert report["cpu"]["name"].split(" (")[0] in steno("--list-devices").stdout
    assert report["cpu"]["usable_cores"] >= 1
    assert report["environment"]["VK_DRIVER_FILES"] == steno.env["VK_DRIVER_FILES"]
    assert (report["choice"]["device"], report["vulkan"]["devices"]) == ("cpu", [])
    assert report["choice"]["reason"] in steno("doctor").stdout


def test_a_wrong_device_is_wrong_usage(steno):
    assert "cuda" in steno("doctor", "--device", "cuda", status=2).stderr


def test_vulkan_is_left_alone_when_the_cpu_is_asked_for(steno, gpu):
    played = gpu("radeon-780m", "crash vkCreateInstance")
    assert doctor(steno, "--device", "cpu")["vulkan"] is None
    assert played.all_events() == []


@pytest.mark.parametrize("profile", ["no-driver", "no-loader"])
def test_vulkan_that_is_missing_gives_a_report_that_plays_the_same(steno, gpu, tmp_path, profile):
    gpu(profile)
    report = doctor(steno)
    assert report["vulkan"]["loader"] == (profile == "no-driver")
    assert report["choice"]["reason"].startswith(f"no Vulkan {profile[3:]}")
    (tmp_path / "report.json").write_text(json.dumps(report))
    gpu(tmp_path / "report.json")
    assert doctor(steno)["choice"] == report["choice"]


@pytest.mark.slow
@on_new_lavapipe
def test_vulkan_report_is_a_profile_as_it_stands(steno, gpu, tmp_path):
    gpu("radeon-880m")
    (tmp_path / "report.json").write_text(steno("doctor", "--json").stdout)
    report = json.loads((tmp_path / "report.json").read_text())
    [device] = report["vulkan"]["devices"]
    [written] = profiles_of(json.loads((PROFILES / "radeon-880m.json").read_text()))
    for section in ("extensions", "queue_families", "memory_heaps", "memory_types"):
        assert device["profile"][section] == written[section]
    assert device["profile"]["cooperative_shapes"][0]["AType"] == "bf16"
    assert (report["choice"]["device"], report["choice"]["tier"]) == ("vulkan:0", "cooperative")
    verdict = device["self_tests"]["cooperative"]
    assert verdict["state"] == "passed"
    assert 0 < max(verdict["errors"].values()) < 0.01
    assert min(verdict["gflops"], verdict["cpu_gflops"], verdict["seconds"]) > 0

    gpu(tmp_path / "report.json", "fail vkCreateDevice")  # which spares the self-tests
    again = doctor(steno)
    assert profiles_of(again) == profiles_of(report)
    assert again["vulkan"]["devices"][0]["plan"] == device["plan"]


@pytest.mark.slow  # without the layer, lavapipe is unloaded before a leak checker can excuse it
@on_old_lavapipe
def test_vulkan_report_of_a_real_driver_plays_back_the_same(steno, gpu, tmp_path):
    (tmp_path / "report.json").write_text(steno("doctor", "--json").stdout)
    real = profiles_of(json.loads((tmp_path / "report.json").read_text()))
    gpu(tmp_path / "report.json", "fail vkCreateDevice", speedup=1)
    for first, again in zip(real, profiles_of(doctor(steno)), strict=True):
        assert first["identity"] == again["identity"]
        assert first == again or first["identity"]["deviceType"] != "cpu"
    assert real


def test_vulkan_compiler_that_crashes_is_a_finding(steno, gpu):
    gpu("radeon-780m", "crash vkCreateComputePipelines")
    report = doctor(steno)
    [device] = report["vulkan"]["devices"]
    assert device["profile"]["identity"]["deviceID"] == "0x1900"
    for tier in {BEST_TIER, "plain"}:
        assert device["self_tests"][tier]["state"] == "faulted"
        assert "compil" in device["self_tests"][tier]["last_fault"]
    assert report["choice"]["device"] == "cpu"
    assert re.search(r"\n  plain +faulted: .*compil", steno("doctor").stdout)
    assert doctor(steno)["cache"]["files"]


def test_vulkan_driver_that_crashes_at_the_first_call_is_a_finding(steno, gpu):
    gpu("radeon-780m", "crash vkCreateInstance")
    report = doctor(steno)
    assert report["vulkan"]["listing"]["plain"]["state"] == "faulted"
    assert (report["choice"]["device"], report["vulkan"]["devices"]) == ("cpu", [])
    assert "faulted" in steno("doctor").stdout
