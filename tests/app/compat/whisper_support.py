"""whisper-cli's formats, told apart from any program: each is a function of the full JSON."""

import copy
import json
import re
from pathlib import Path

SAMPLE = Path(__file__).resolve().parents[3] / "samples/hello.wav"
ALL_FORMATS = ["-otxt", "-ovtt", "-osrt", "-ocsv", "-olrc", "-ls", "-ojf", "-owts", "-fp", "font.ttf"]
COLOURS = [160, 166, 208, 215, 227, 114, 71]


def beside(steno, name):
    """Runs that program as `steno` runs its own."""
    runner = copy.copy(steno)
    runner.program = steno.program.with_name(str(name)) if isinstance(name, str) else name
    return runner


def write_dialogue(ffmpeg, path):
    """The sample on the left, and after a second again on the right."""
    ffmpeg("-i", SAMPLE, "-af", "pan=stereo|c0=c0|c1=c0,adelay=0|8200", path)


def clock(milliseconds, point):
    seconds, rest = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{rest:03}"


def span(item, point):
    return f"{clock(item['offsets']['from'], point)} --> {clock(item['offsets']['to'], point)}"


def label(segment, pattern="(speaker {})"):
    return pattern.format(segment["speaker"]) if "speaker" in segment else ""


def spoken(segment):
    return [token for token in segment["tokens"] if not token["text"].startswith("[_")]


def console(segments, timestamps=True, style=None):
    def text(segment):
        if not style:
            return label(segment) + segment["text"]
        return "".join(f"{label(segment)}\033[{style(t['p'])}m{t['text']}\033[0m" for t in spoken(segment))

    if timestamps:
        return "\n" + "".join(f"[{span(segment, '.')}]  {text(segment)}\n" for segment in segments)
    return "\n" + "".join(text(segment) + "\n" * ("speaker" in segment) for segment in segments)


def colour(probability):
    return f"38;5;{COLOURS[min(int(7 * probability**3), 6)]}"


def confidence(probability):
    return "7" if probability < 0.33 else "4" if probability < 0.66 else "2"


def drawing(text, start, end, place="gray:x=(w-text_w)/2:y=h/2"):
    text = text.replace("'", "’").replace('"', '\\"')
    when = f"between(t,{start / 1000:g},{end / 1000:g})"
    return f"drawtext=fontfile='font.ttf':fontsize=24:fontcolor={place}:text='{text}':enable='{when}'"


def drawings(segment):
    lead, tokens, place = label(segment) + "> ", spoken(segment), "lightgreen:x=(w-text_w)/2+8:y=h/2"
    start, end = segment["offsets"].values()
    sizes = [len(token["text"].encode()) for token in tokens]
    yield drawing("", start, start)
    yield drawing(lead + "".join(token["text"] for token in tokens), start, end)
    for index, token in enumerate(tokens):
        before, after = "\\ " * sum(sizes[:index]), "\\ " * sum(sizes[index + 1 :])
        yield drawing(f"{lead}{before}{token['text']}|{after}", *token["offsets"].values(), place)
        underline = "\\ " * len(lead) + before + "_" * sizes[index] + after
        yield drawing(underline, *token["offsets"].values(), place + "+16")


def karaoke(segments, name, duration):
    filters = ",".join(text for segment in segments for text in drawings(segment))
    return (
        f"#!/bin/bash\n\nffmpeg -i {name} -f lavfi -i color=size=1200x120:duration={duration}:rate=25"
        f':color=black -vf "{filters}" -c:v libx264 -pix_fmt yuv420p -y {name}.mp4\n\n\n'
        f'echo "Your video has been saved to {name}.mp4"\n\necho "  ffplay {name}.mp4"\n\n'
    )


def lyric(segment):
    start = segment["offsets"]["from"]
    return f"[{start // 60000:02}:{start // 1000 % 60:02}.{start // 10 % 100:02}]"


def row(segment):
    start, end = segment["offsets"].values()
    return f'{start},{end},{label(segment, "{},")}"' + segment["text"].replace('"', '""') + '"\n'


def files(segments, first_cue=1):
    """By ending."""
    return {
        "txt": "".join((label(it) + it["text"]).lstrip(" ") + "\n" for it in segments),
        "vtt": "WEBVTT\n\n"
        + "".join(f"{span(it, '.')}\n{label(it, '<v Speaker{}>')}{it['text']}\n\n" for it in segments),
        "srt": "".join(
            f"{number}\n{span(it, ',')}\n{label(it)}{it['text']}\n\n"
            for number, it in enumerate(segments, first_cue)
        ),
        "csv": f"start,end,{'speaker,' * ('speaker' in segments[0])}text\n" + "".join(map(row, segments)),
        "lrc": "[by:whisper.cpp]\n" + "".join(f"{lyric(it)}{label(it)}{it['text']}\n" for it in segments),
    }


def keys_of(value):
    """Its structure: the keys in their order, and the types."""
    if isinstance(value, dict):
        return tuple((key, keys_of(item)) for key, item in value.items())
    if isinstance(value, list):
        return frozenset(map(keys_of, value))
    return "number" if type(value) in (int, float) else type(value).__name__


def read_json(path):
    """Checks that it is laid out with a member on each line, and that its two kinds of time agree."""
    text = path.read_text()
    document = json.loads(text)
    laid_out = json.dumps(document, indent="\t", ensure_ascii=False) + "\n"
    assert text == laid_out.replace('"transcription": []', '"transcription": [\n\t]')
    for segment in document["transcription"]:
        for item in [segment, *segment.get("tokens", [])]:
            assert " --> ".join(item["timestamps"].values()) == span(item, ",")
            assert all(time % 10 == 0 for time in item["offsets"].values())
    return document


def run_all_formats(program, model, name, *options, first_cue=1):
    """Checks every file against the JSON. Gives that, and what was printed."""
    (program.folder / "font.ttf").touch()
    result = program("-m", model, "-t", 2, *ALL_FORMATS, "-on", first_cue - 1, "-of", "out", *options, name)
    document = read_json(program.folder / "out.json")
    segments = document["transcription"]
    script = (program.folder / "out.wts").read_text()
    expected = files(segments, first_cue) | {
        "score.txt": "".join(f"{t['text']}\t{t['p']:g}\n" for it in segments for t in it["tokens"]),
        "wts": karaoke(segments, name, re.search(r"duration=([\d.]+)", script)[1]),
    }
    for ending, text in expected.items():
        assert (program.folder / f"out.{ending}").read_bytes().decode() == text, ending
    return document, result.stdout
