"""The web page in headless Chromium. Screenshots go to $STENO_TEST_SCREENSHOTS, if that names a folder."""

import base64
import json
import os
import shutil
import wave
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select
from server_support import ROOT, eventually

pytestmark = pytest.mark.browser

SAMPLE = ROOT / "samples/hello.wav"
WORDS = "turn speech into text"
KEY = "open sesame"


@pytest.fixture(scope="module")
def server(serve_module, tiny):
    return serve_module("-m", tiny, "-m", f"<b>second</b>={tiny}", "--beam-size", 1)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """The sample between long pauses, under a name that would be markup."""
    path = tmp_path_factory.mktemp("page") / "<img src=x onerror=alert(1)> ü.wav"
    with wave.open(str(SAMPLE)) as sample, wave.open(str(path), "wb") as padded:
        padded.setparams(sample.getparams())
        pause = bytes(4 * sample.getframerate() * sample.getsampwidth())
        padded.writeframes(pause + sample.readframes(sample.getnframes()) + pause)
    return path


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [
        "headless",
        "no-sandbox",
        "no-proxy-server",
        "disable-gpu",
        "disable-dev-shm-usage",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "use-fake-ui-for-media-stream",
        "use-fake-device-for-media-stream",
        f"use-file-for-fake-audio-capture={SAMPLE}%noloop",
    ]:
        options.add_argument(f"--{flag}")
    downloads = tmp_path_factory.mktemp("downloads")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        driver.downloads = downloads
        yield driver


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        self.look(1100, 700, "light")
        browser.get_log("browser")
        browser.get(url)

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def text(self, selector):
        """At one moment, since live text is replaced all the time."""
        return self.run("return document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def await_state(self, state):
        eventually(lambda: self["body"].get_attribute("data-state") == state)

    def transcribe(self, path):
        eventually(lambda: self.all("#model option"))
        self["#file"].send_keys(str(path))
        self.await_state("done")

    def look(self, width, height, scheme):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 2, "mobile": width < 600}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def await_drawing(self):
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def photograph(self, name):
        if folder := os.environ.get("STENO_TEST_SCREENSHOTS"):
            self.await_drawing()
            self.browser.save_screenshot(Path(folder, f"{name}.png"))

    def marked_as_speech(self, *fractions):
        """Whether the waveform has a background at each of these parts of its width."""
        self.await_drawing()
        script = """const canvas = document.getElementById("waveform"), pen = canvas.getContext("2d");
            return arguments[0].map((x) => pen.getImageData(x * canvas.width, 1, 1, 1).data[3] > 0);"""
        return self.run(script, fractions)


@pytest.fixture
def page(browser, server):
    page = Page(browser, server.url)
    yield page
    assert browser.get_log("browser") == []
    requests = page.run("return performance.getEntriesByType('resource').map(({name}) => name)")
    assert requests
    assert all(name.startswith((f"{server.url}/", "blob:")) for name in requests)


def test_a_file_becomes_words_that_play(page, recording):
    page.photograph("start")
    page.transcribe(recording)
    assert WORDS in page.text("#transcript")
    assert page["#title"].text == recording.name
    assert not page.all("#title *, #model b")
    assert page.text("#notices") == ""
    assert page["#device"].text == "Running on the CPU"

    word = next(word for word in page.all(".word") if word.text == "speech")
    start = float(word.get_attribute("data-start"))
    duration = page.run("return document.getElementById('audio').duration")
    assert page.marked_as_speech(1 / duration, start / duration, 1 - 1 / duration) == [False, True, False]
    word.click()
    played = "const {played} = document.getElementById('audio'); return played.length && played.start(0)"
    assert eventually(lambda: page.run(played)) == pytest.approx(start, abs=0.05)
    page.run(
        "const audio = document.getElementById('audio'); audio.pause(); audio.currentTime = arguments[0]",
        start + 0.01,
    )
    eventually(lambda: page.text(".word.current") == "speech")


def test_downloads_are_what_the_command_writes(page, steno, tiny):
    page.transcribe(SAMPLE)
    page.run("document.getElementById('audio').currentTime = 5.2")
    page.look(960, 560, "light")
    page.photograph("readme")
    formats = "text,srt,vtt,json,tsv,lrc"
    steno(
        "transcribe",
        SAMPLE,
        "-m",
        tiny,
        "--beam-size",
        1,
        "--word-times",
        "-f",
        formats,
        "--output-dir",
        "out",
    )
    links = page.all("#downloads a")
    assert len(links) == len(formats.split(","))
    for link in links:
        link.click()
        path = page.browser.downloads / link.get_attribute("download")
        got = eventually(lambda path=path: path.exists() and path.read_text())
        expected = (steno.folder / "out" / path.name).read_text()
        if path.suffix == ".json":
            got, expected = json.loads(got)["segments"], json.loads(expected)["segments"]
        assert got == expected


def test_a_dropped_file_is_taken_in_the_chosen_language(page):
    eventually(lambda: page.all("#language option"))
    Select(page["#model"]).select_by_visible_text("<b>second</b>")
    Select(page["#language"]).select_by_visible_text("German")
    script = """const dataTransfer = new DataTransfer();
        const bytes = Uint8Array.from(atob(arguments[0]), (letter) => letter.charCodeAt(0));
        dataTransfer.items.add(new File([bytes], "a.wav"));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));"""
    page.run(script, base64.b64encode(SAMPLE.read_bytes()).decode())
    page.await_state("done")
    assert page["#transcript"].get_attribute("lang") == "de"


def test_the_microphone_gives_live_text_and_then_a_recording(page):
    eventually(lambda: page.all("#model option"))
    page["#speak"].click()
    page.await_state("listening")
    eventually(lambda: "into text" in page.text("#transcript"))
    page.photograph("listening")
    page["#stop"].click()
    page.await_state("done")
    assert "into text" in page.text("#transcript")
    assert not page.all(".tentative, #notices li")
    assert "recording.srt" in [link.get_attribute("download") for link in page.all("#downloads a")]


def test_it_fits_a_phone_in_light_and_dark(page, recording):
    page.transcribe(recording)
    colours = set()
    for scheme in ["light", "dark"]:
        for name, width, height in [("desktop", 1100, 700), ("phone", 360, 740)]:
            page.look(width, height, scheme)
            page.photograph(f"{name}-{scheme}")
            assert page.run("return document.documentElement.scrollWidth") <= width
            colours.add(page["body"].value_of_css_property("background-color"))
    assert len(colours) == 2


def test_a_file_that_is_no_audio_gets_a_sentence(browser, server):
    page = Page(browser, server.url)
    eventually(lambda: page.all("#model option"))
    page["#file"].send_keys(str(ROOT / "LICENSE"))
    assert "audio" in eventually(lambda: page.text("#notices .failure"))
    page.transcribe(SAMPLE)
    assert not page.all("#notices li")


def test_a_key_is_asked_for(browser, serve, tiny):
    page = Page(browser, serve("-m", tiny, "--beam-size", 1, "--api-key", KEY).url)
    eventually(page["#unlock"].is_displayed)
    page["#key"].send_keys("wrong\n")
    eventually(lambda: page.text("#notices .failure"))
    page["#key"].clear()
    page["#key"].send_keys(f"{KEY}\n")
    page.transcribe(SAMPLE)
    assert WORDS in page.text("#transcript")
    assert not page["#unlock"].is_displayed()
