"""Naming, downloading and caching models, through `steno models`, against mock hubs."""

import json
import random
import resource
import signal
import socket
import ssl
import subprocess
import time

import pytest
from mock_hub import MockHub, answer, describe, drop_after, hold_after, redirect

NAME = "model.safetensors"
WEIGHTS = random.Random(1).randbytes(300_000)
NEEDED = {
    "config.json": b'{"model_type": "whisper"}',
    "added_tokens.json": b"",
    "vocab.json": b"{}",
    NAME: WEIGHTS,
}
UNNEEDED = dict.fromkeys(
    ["README.md", "pytorch_model.bin", "model.fp32.safetensors", "model.q8_0.gguf", "onnx/config.json"], b"no"
)
TOKEN = {"HF_TOKEN": "made-up"}


@pytest.fixture
def start_hub():
    started = []

    def start(tls=None):
        started.append(MockHub(NEEDED | UNNEEDED, tls))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture(autouse=True)
def hub(steno, start_hub):
    server = start_hub()
    steno.env["HF_ENDPOINT"] = server.url
    return server


def pull(steno, model="me/model", **options):
    return steno("models", "pull", model, **options)


def refusal(steno, model="me/model", **options):
    """The one line that a failed pull prints. It must leave no model."""
    message = pull(steno, model, status=1, **options).stderr.strip().splitlines()[-1]
    assert not list(steno.cache.glob("models-v1/[!.]*"))
    return message


def cached(steno, folder="me+model"):
    return {p.name: p.read_bytes() for p in (steno.cache / "models-v1" / folder).glob("[!.]*")}


def start_held_pull(steno, hub):
    """A pull that has written 1000 bytes of the weights and waits for more."""
    hub.faults[NAME] = [hold_after(1000)]
    process = steno.start("models", "pull", "me/model")
    partial = steno.cache / "models-v1/.partial/me+model" / NAME
    wait_until(process, lambda: partial.exists() and partial.stat().st_size == 1000)
    return process, partial


def wait_until(process, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def exit_status(process):
    process.communicate(timeout=60)
    return process.returncode


# ---- Names


@pytest.mark.parametrize(
    "path",
    [
        "models/ggml-base.bin",
        "./x",
        "../x/y",
        "/no/where",
        "base.gguf",
        "mine/typo",
        "a/b/",
        "a\\b",
        "a/b/../c",
    ],
)
def test_a_mistyped_path_is_not_downloaded(steno, hub, path):
    (steno.folder / "mine").mkdir()
    assert f"no such file or folder: '{path}'" in refusal(steno, path)
    assert not hub.requests


def test_a_local_folder_does_not_hide_an_owner_for_good(steno):
    (steno.folder / "me").mkdir()
    assert "hf://" in refusal(steno)
    pull(steno, "hf://me/model")
    pull(steno, "me/model")
    assert cached(steno) == NEEDED


def test_an_unknown_short_name_lists_the_known(steno, hub):
    message = refusal(steno, "whisper-huge")
    assert all(name in message for name in ["whisper-tiny,", "whisper-large-v3-turbo", "distil-large-v3"])
    assert refusal(steno, "tiny").rstrip().endswith("one of whisper-tiny, whisper-tiny.en")
    assert not hub.requests


def test_a_short_name_and_its_repository_share_one_copy_that_needs_no_network(steno, hub):
    pull(steno, "whisper-tiny")
    assert cached(steno, "openai+whisper-tiny") == NEEDED
    assert (steno.cache / "models-v1/openai+whisper-tiny/.commit").read_text() == hub.commit + "\n"
    hub.requests.clear()
    pull(steno, "whisper-tiny")
    pull(steno, "openai/whisper-tiny")
    assert not hub.requests


def test_a_short_name_of_one_file_outlives_that_of_its_repository(steno, hub):
    name = "parakeet-tdt-0.6b-v3.q8_0.gguf"
    hub.files[name] = b"small"
    assert pull(steno, "parakeet-v3-q8_0").stdout.strip().endswith(name)
    pull(steno, "parakeet-v3")
    assert cached(steno, "nvidia+parakeet-tdt-0.6b-v3") == NEEDED
    steno("models", "remove", "parakeet-v3")
    assert not cached(steno, "nvidia+parakeet-tdt-0.6b-v3")
    assert cached(steno, f"nvidia+parakeet-tdt-0.6b-v3+{name}") == {name: b"small"}


def test_offline_asks_nobody(steno, hub):
    result = steno("models", "convert", "whisper-tiny", "-o", "tiny.gguf", "--offline", status=1)
    assert "`steno models pull whisper-tiny` downloads it" in result.stderr
    assert not hub.requests


# ---- Which files


def test_shards_are_those_of_the_index(steno, hub):
    shards = {f"model-0000{i}-of-00002.safetensors": bytes([i]) * 10 for i in (1, 2)}
    index = json.dumps({"weight_map": dict(zip("abcd", [*shards] * 2, strict=True))}).encode()
    wanted = {"config.json": b"{}", "model.safetensors.index.json": index} | shards
    hub.files = wanted | UNNEEDED | {"model-00001-of-00003.safetensors": b"stale"}
    pull(steno)
    assert cached(steno) == wanted


@pytest.mark.parametrize(
    ("model", "wanted", "opened"),
    [
        ("me/model/ggml-a.bin", {"ggml-a.bin": b"a"}, "ggml-a.bin"),
        ("me/model/q/8/b.gguf", {"b.gguf": b"b"}, "b.gguf"),
        ("me/model/q/8", {"b.gguf": b"b"}, "b.gguf"),
        ("me/model/tuned", NEEDED, ""),
        ("me/model/tuned/model.safetensors", NEEDED, NAME),
        ("me/model", {"ggml-a.bin": b"a"}, "ggml-a.bin"),
    ],
)
def test_a_file_or_folder_within_a_repository(steno, hub, model, wanted, opened):
    hub.files = {"ggml-a.bin": b"a", "q/8/b.gguf": b"b"} | {f"tuned/{n}": d for n, d in NEEDED.items()}
    folder = model.replace("/", "+")
    assert pull(steno, model).stdout == f"{steno.cache / 'models-v1' / folder / opened}\n"
    assert cached(steno, folder) == wanted


@pytest.mark.parametrize(
    ("files", "model", "words"),
    [
        (
            ["ggml-a.bin", "b.gguf", "c.zip"],
            "me/model",
            "2 models; choose me/model/FILE from b.gguf, ggml-a.bin",
        ),
        ([f"ggml-{i}.bin" for i in range(200)], "me/model", " and more"),
        (["config.json", "pytorch_model.bin"], "me/model", "nor a GGUF or ggml file"),
        (["ggml-a.bin"], "me/model/ggml-b.bin", "has no 'ggml-b.bin'"),
    ],
)
def test_a_repository_without_one_clear_model(steno, hub, files, model, words):
    hub.files = dict.fromkeys(files, b"x")
    assert words in refusal(steno, model)
    assert not steno.cache.exists()


@pytest.mark.parametrize(
    "name", ["../../../out.gguf", "{folder}/out.gguf", "..\\out.gguf", "\x1b[2Jout.gguf"]
)
def test_names_from_the_server_stay_in_the_cache(steno, hub, name):
    name = name.format(folder=steno.folder)
    hub.files, hub.extra_entries = {}, [describe(name, b"x")]
    assert "out.gguf" not in refusal(steno)
    index = json.dumps({"weight_map": {"a": name}}).encode()
    hub.files = {"config.json": b"{}", "model.safetensors.index.json": index}
    assert "not beside it" in refusal(steno)
    assert not list(steno.folder.rglob("*out.gguf"))


# ---- Bad transfers


def test_dropped_connections_are_resumed_for_as_long_as_they_bring_something(steno, hub):
    hub.faults[NAME] = [drop_after(1000)] * 5 + [drop_after(1000, {"Content-Length": None})]
    pull(steno)
    assert cached(steno) == NEEDED
    assert hub.ranges(NAME) == [None] + [f"bytes={i}000-" for i in range(1, 7)]


@pytest.mark.parametrize(
    ("name", "faults"),
    [
        (NAME, [drop_after(1000), answer(503), answer(429)]),
        (NAME, [drop_after(1000), answer(200, WEIGHTS)]),
        (NAME, [drop_after(1000), answer(416)]),
        (NAME, [drop_after(1000), answer(206, WEIGHTS[5:], {"Content-Range": "bytes 5-299999/300000"})]),
        (NAME, [answer(200, WEIGHTS[::-1])]),
        (NAME, [hold_after(0)]),
        ("main", [answer(200, b'{"sha": "a"}', cut=5)]),
    ],
    ids=["busy", "no ranges", "range refused", "wrong range", "damaged once", "stalled", "listing cut"],
)
def test_a_passing_fault_is_overcome(steno, hub, name, faults):
    hub.faults[name] = list(faults)
    pull(steno, env={"HF_HUB_DOWNLOAD_TIMEOUT": "1"})
    assert cached(steno) == NEEDED
    assert not hub.faults[name]


def test_retries_end_when_they_bring_nothing_new(steno, hub):
    hub.faults[NAME] = [answer(200, WEIGHTS, cut=1000)] * 20
    assert "try again to resume" in refusal(steno)
    assert hub.faults[NAME]


@pytest.mark.parametrize("name", [NAME, "config.json"])
def test_a_wrong_hash_or_size_is_refused(steno, hub, name):
    hub.faults[name] = [answer(200, NEEDED[name][::-1])] * 2
    assert f"{name} arrived twice with the wrong hash" in refusal(steno)
    hub.faults[name] = [answer(200, NEEDED[name] + b"more")]
    assert "more data than it should" in refusal(steno)
    pull(steno)
    assert cached(steno) == NEEDED


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_an_interrupted_download_is_no_model_and_resumes(steno, hub, sent, status):
    process, _ = start_held_pull(steno, hub)
    process.send_signal(sent)
    assert exit_status(process) == status
    assert not cached(steno)
    pull(steno)
    assert cached(steno) == NEEDED
    assert hub.ranges(NAME) == [None, "bytes=1000-"]
    assert hub.ranges("config.json") == [None]


@pytest.mark.parametrize("change", ["zeroed", "too long", "new commit"])
def test_what_was_left_over_is_not_trusted(steno, hub, change):
    process, partial = start_held_pull(steno, hub)
    process.kill()
    exit_status(process)
    wanted = NEEDED
    if change == "new commit":
        wanted = {"config.json": b"{}", NAME: WEIGHTS[::-1]}
        hub.commit, hub.files = "b" * 40, wanted
    else:
        partial.write_bytes(bytes(1000 if change == "zeroed" else 400_000))
    pull(steno)
    assert cached(steno) == wanted


def test_a_second_process_waits_for_the_first(steno, hub):
    first, _ = start_held_pull(steno, hub)
    second = steno.start("models", "pull", "me/model")
    wait_until(second, lambda: len(hub.ranges(hub.commit)) == 2)
    assert "another process" in steno("models", "remove", "me/model", status=1).stderr
    assert second.poll() is None
    hub.released.set()
    assert exit_status(first) == exit_status(second) == 0
    assert cached(steno) == NEEDED
    assert hub.ranges(NAME) == [None, "bytes=1000-"]


def test_a_full_disk_is_reported_and_nothing_is_lost(steno, hub):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    message = refusal(steno, preexec_fn=limit_files)
    assert "cannot write" in message
    assert "STENO_CACHE" in message
    pull(steno)
    assert cached(steno) == NEEDED
    assert hub.ranges(NAME) == [None, "bytes=100000-"]


# ---- Refusals


@pytest.mark.parametrize(
    ("name", "fault", "env", "words"),
    [
        (
            "main",
            answer(401),
            {},
            "no such file as 'me/model', and cannot download it: 127.0.0.1 has nothing",
        ),
        ("main", answer(404), TOKEN, "has nothing of that name"),
        ("main", answer(401), TOKEN, "renew or unset the token"),
        (NAME, answer(401, headers={"X-Error-Code": "GatedRepo"}), {}, "accept its terms"),
        (NAME, answer(403), TOKEN, "cannot download 'me/model': 127.0.0.1 forbids it"),
        ("main", answer(429, headers={"Retry-After": 300}), {}, "wait a few minutes, or set HF_TOKEN"),
        ("main", answer(200, b"<html>Sign in</html>"), {}, "sign-in page"),
        ("main", answer(200, b""), {}, "does not answer as Hugging Face does"),
        ("main", answer(200, b'{"sha": "../x"}'), {}, "does not answer as Hugging Face does"),
    ],
)
def test_a_refusal_says_what_to_do(steno, hub, name, fault, env, words):
    hub.faults[name] = [fault]
    message = refusal(steno, env=env)
    assert words in message
    assert "made-up" not in message


def test_without_a_network(steno):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        endpoint = f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}"
        message = refusal(steno, "whisper-tiny", env={"HF_ENDPOINT": endpoint})
    assert "cannot download 'whisper-tiny': cannot reach 127.0.0.1" in message
    assert "secret" not in message


@pytest.mark.parametrize(("name", "value"), [("HF_ENDPOINT", "none://"), ("HF_TOKEN", "a\r\nX-More: b")])
def test_a_bad_setting_is_named(steno, hub, name, value):
    assert name in refusal(steno, env={name: value})
    assert not hub.requests


# ---- The token, proxies and TLS


def tokens(server):
    return {request.headers["Authorization"] for request in server.requests}


def test_the_token_stays_with_the_endpoints_port(steno, hub, start_hub):
    store = start_hub()
    store.faults[NAME] = [drop_after(1000)]
    hub.faults[NAME] = [redirect(store.url)] * 2
    hub.faults["config.json"] = [redirect("")]
    hub.page_size, hub.link_base = 2, store.url
    pull(steno, env={"HF_TOKEN": "made-up\r\n", "HF_ENDPOINT": hub.url + "/"})
    assert cached(steno) == NEEDED
    assert tokens(hub) == {"Bearer made-up"}
    assert tokens(store) == {None}
    assert store.ranges(NAME) == [None, "bytes=1000-"]
    assert len(store.requests) == 2


def test_a_proxy_is_used_and_another_host_gets_no_token(steno, hub, start_hub):
    proxy = start_hub()  # answers for every host itself
    proxy.faults[NAME] = [redirect(f"http://store.invalid:{hub.server_port}")]
    pull(steno, env=TOKEN | {"http_proxy": proxy.url})
    assert cached(steno) == NEEDED
    assert not hub.requests
    seen = {(r.headers["Host"].split(":")[0], r.headers["Authorization"]) for r in proxy.requests}
    assert seen == {("127.0.0.1", "Bearer made-up"), ("store.invalid", None)}


def test_tls_is_verified_and_never_left(steno, hub, start_hub):
    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=mock"
    subprocess.run([*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=steno.folder, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(steno.folder / "cert.pem", steno.folder / "key.pem")
    secure = start_hub(tls)
    steno.env["HF_ENDPOINT"] = secure.url
    assert "cannot trust" in refusal(steno)

    steno.env["SSL_CERT_FILE"] = "cert.pem"
    secure.faults[NAME] = [redirect(hub.url)]
    refusal(steno, env=TOKEN)
    assert not hub.requests
    pull(steno)
    assert cached(steno) == NEEDED


# ---- The cache


def listed(steno):
    return {model["name"]: model for model in json.loads(steno("models", "list", "--json").stdout)["models"]}


def test_listing_and_removing(steno):
    for model in ["me/model", "me/model/model.q8_0.gguf", "me/model-2"]:
        pull(steno, model)
    pull(steno, "whisper-tiny")
    sizes = {name: model["bytes"] for name, model in listed(steno).items() if model["state"] == "cached"}
    whole, commit = sum(map(len, NEEDED.values())), 41
    assert sizes == dict.fromkeys(["whisper-tiny", "me/model", "me/model-2"], whole + commit) | {
        "me/model/model.q8_0.gguf": 2 + commit
    }
    steno("models", "remove", "openai/whisper-tiny")
    steno("models", "remove", "me/model")
    assert [p.name for p in steno.cache.glob("models-v1/[!.]*")] == ["me+model-2"]
    assert not list(steno.cache.glob("models-v1/.partial/*"))
    assert "not in the cache" in steno("models", "remove", "me/model", status=1).stderr


def test_an_unfinished_download_is_listed_and_can_be_removed(steno, hub):
    hub.faults[NAME] = [answer(403)]
    refusal(steno)
    assert listed(steno)["me/model"]["state"] == "partial"
    steno("models", "remove", "me/model")
    assert "me/model" not in listed(steno)


def test_a_linked_folder_counts_as_cached_and_outlives_its_removal(steno, hub):
    mine = steno.folder / "mine"
    mine.mkdir()
    (mine / "config.json").write_text("{}")
    link = steno.cache / "models-v1/openai+whisper-base"
    link.parent.mkdir(parents=True)
    link.symlink_to(mine)
    pull(steno, "whisper-base")
    steno("models", "remove", "whisper-base")
    steno("models", "remove", "mine", status=1)
    assert not hub.requests
    assert not link.exists()
    assert (mine / "config.json").exists()


def test_a_model_that_was_deleted_by_hand_is_fetched_again(steno):
    pull(steno)
    for name in NEEDED:
        (steno.cache / "models-v1/me+model" / name).unlink()
    pull(steno)
    assert cached(steno) == NEEDED


def test_the_default_cache(steno):
    home = {"STENO_CACHE": "", "XDG_CACHE_HOME": "", "HOME": str(steno.folder / "home é")}
    pull(steno, env=home)
    pull(steno, env=home | {"XDG_CACHE_HOME": str(steno.folder / "xdg")})
    assert (steno.folder / "home é/.cache/steno/models-v1/me+model" / NAME).exists()
    assert (steno.folder / "xdg/steno/models-v1/me+model" / NAME).exists()
    assert "set STENO_CACHE" in refusal(steno, env=home | {"HOME": ""})


def test_a_cache_that_cannot_be_written(steno):
    steno.cache.write_text("a file")
    assert "STENO_CACHE must name a folder" in refusal(steno)
