"""Commands, options, variables and JSON, as the running programs give them."""

import json
import re
import shutil
import subprocess
from contextlib import closing

from gpu_support import Played
from mock_hub import MockHub
from server_support import PATIENCE
from surface_support import CC, GREETING, NEMOTRON, PARAKEET, WHISPER, Shapes

# Whatever the stored models babble, it is then the same on every processor, and cheap.
STEADY = ["--precision", "f32", "--no-fallback", "--threads", "1"]

# Preloaded, it prints the name of each variable that the program itself asks for.
GETENV_LOG = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *getenv(const char *name)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && !strstr(caller.dli_fname, ".so"))
        dprintf(STDERR_FILENO, "getenv %s\n", name);
    const size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}
"""


def options_of(command, text):
    """The help is made from the parser's table."""
    entry = r"^ +(?:(-\w), )?(--[\w-]+)(?: (\S+))?  +(.*(?:\n {20,}.*)*)"
    for letter, name, value, description in re.findall(entry, text, re.MULTILINE):
        option, description = f"{command} {name}", " ".join(description.split())
        yield f"{option} VALUE" if value else option
        if letter:
            yield f"{option} is also {letter}"
        if value in ["FORMAT", "TYPE", "DEVICE", "TIER"]:  # the list that the shells' completions offer too
            choices = re.search(r"(?:[\w:]+,? )+?or [\w:]+", description.rpartition(": ")[2])[0]
            yield from (f"{option} takes {choice}" for choice in re.split(r",? or |, ", choices))
        default = re.search(r"\((\S+)\)$", description)
        if default and name != "--model":  # the manual says that this one may change
            yield f"{option} defaults to {default[1]}"


def variables_of(product, *runs):
    """Each run fails early, and with no cache folder of its own, so that every fallback is asked for."""
    logger = product.folder / "getenv_log.so"
    subprocess.run([CC, "-shared", "-fPIC", "-xc", "-", "-o", logger], input=GETENV_LOG.encode(), check=True)
    env = {"LD_PRELOAD": str(logger), "STENO_CACHE": None, "HOME": str(product.folder)}
    with closing(MockHub({})) as hub:
        env |= dict.fromkeys(["HF_ENDPOINT", "NEMO_SPEECH_HF_BASE_URL"], hub.url)
        for program, *arguments in runs:
            log = product.attempt(program, *arguments, env=env).stderr.decode()
            yield from (
                f"{program} reads ${name}" for name in re.findall(r"^getenv (\w+)", log, re.MULTILINE)
            )


def commands(product):
    overview = product.run("steno", "--help")
    yield from options_of("steno", overview)
    for words in re.findall(r"^  (\w+(?: \w+)?)  +[A-Z]", overview, re.MULTILINE):
        text = product.run("steno", *words.split(), "--help")
        yield re.match(r"Usage: (.*) \[OPTION\]", text)[1]
        yield from options_of(f"steno {words}", text)
    [listing] = product.objects("models", "list", "--json")
    yield from (f"model {model['name']}" for model in listing["models"] if model["state"] == "absent")
    yield from variables_of(product, ["steno", "serve", "-m", "no/such"])


def flags_of(command, text):
    """Those that a stand-in refuses are not promised to stay so."""
    translated, _, accepted = text.partition("\nRefused")[0].partition("\nAccepted")
    for names, value in re.findall(r"^  (-\S+(?: -\S+)*)( [A-Z]+\b)?", translated, re.MULTILINE):
        yield from (f"{command} {name}{' VALUE' if value else ''}" for name in names.split())
    yield from (f"{command} {name}" for name in re.findall(r" (-\S+)", accepted))


def stand_ins(product):
    def help_of(*words):
        result = product.attempt(*words, "--help")
        assert result.returncode == 0
        return (result.stdout + result.stderr).decode()

    for program in ["whisper-cli", "whisper-server", "parakeet-cli", "parakeet-server", "nemo-speech"]:
        overview = help_of(program)
        yield from flags_of(program, overview)
        for word in re.findall(rf"^usage: {program} ([a-z]+)", overview, re.MULTILINE):
            yield from flags_of(f"{program} {word}", help_of(program, word))
    yield from variables_of(
        product,
        ["whisper-cli", "-m", "./none", product.greeting],
        ["parakeet-cli", "transcribe", "--model", "./none", "--input", product.greeting],
        ["parakeet-server", "--model", "no/such"],
        ["nemo-speech", "serve", "--asr-model", "./none"],
        ["nemo-speech", "pull", "nemotron-3.5"],
    )


def add_transcripts(shapes, product):
    """A cut-off file gives a warning with times, and an option without effect one with none."""

    def transcribe(*arguments, status=0):
        shapes.add(
            "transcribe", *product.objects("transcribe", "-f", "json", *STEADY, *arguments, status=status)
        )

    for channels in [[], ["--split-channels"]]:
        transcribe(product.damaged_stereo, "-m", PARAKEET, "--alternatives", 2, "--prompt", "a", *channels)
    transcribe(product.greeting, "-m", WHISPER, "--beam-size", 1, "--word-times")
    transcribe(product.greeting, "-m", NEMOTRON, "--no-vad")
    transcribe("missing.wav", status=1)


def live_events(product, *arguments):
    """Partials and progress may be left out if the input ends first, so it waits for them."""
    command = product.command("steno", "live", "-", "-f", "json", "--word-times", "-q", *STEADY, *arguments)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [shutil.which("timeout"), str(PATIENCE), *command], env=product.env, **pipes
    ) as live:
        live.stdin.write(GREETING)
        live.stdin.flush()
        events = []
        for line in live.stdout:
            events.append(json.loads(line))
            if {"partial", "progress"} <= {event["type"] for event in events}:
                live.stdin.close()
    return events


def json_output(product):
    shapes = Shapes(maps=["types", "environment", "errors"], opaque=["profile", "features"])
    add_transcripts(shapes, product)
    for model in [[NEMOTRON], [PARAKEET, "--sequential", "--alternatives", 2], [WHISPER, "--beam-size", 1]]:
        shapes.add_events("live", live_events(product, "-m", *model))
    shapes.add("models list", *product.objects("models", "list", "--json"))
    for model in [WHISPER, PARAKEET, NEMOTRON]:
        shapes.add("models info", *product.objects("models", "info", model, "--json"))
    shapes.add("bench", *product.objects("bench", "-m", NEMOTRON, "--batch", 2, "--threads", 1, "--json"))
    shapes.add("bench", *product.objects("bench", "-m", WHISPER, "--threads", 1, "--json"))
    lavapipe = Played("lavapipe", product.folder / "gpu").env | {"VK_DRIVER_FILES": None}
    for device, env in [("cpu", {}), ("vulkan", lavapipe)]:
        shapes.add(
            "doctor", *product.objects("doctor", "--json", "--threads", 1, "--device", device, env=env)
        )
    return shapes.lines()
