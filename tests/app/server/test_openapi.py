"""The OpenAPI document, against the table of routes, the fields that are read, and real replies."""

import re

import pytest
from server_support import ROOT

PATH = "/v1/audio/transcriptions"
KINDS = {
    "object": dict,
    "array": list,
    "string": str,
    "number": (int, float),
    "integer": int,
    "boolean": bool,
}


@pytest.fixture(scope="module")
def server(serve_module, small):
    return serve_module("-m", small)


@pytest.fixture(scope="module")
def document(server):
    return server.get("/openapi.json").json()


def resolved(document, node):
    while "$ref" in node:
        _, *keys = node["$ref"].split("/")
        node = document
        for key in keys:
            node = node[key]
    return node


def check(document, schema, value):
    """Stricter than JSON Schema: every member must be described."""
    schema = resolved(document, schema)
    if "const" in schema:
        assert value == schema["const"]
        return
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    assert any(isinstance(value, KINDS.get(kind, type(None))) for kind in kinds), (schema, value)
    assert value in schema.get("enum", [value])
    for item in value if isinstance(value, list) else []:
        check(document, schema["items"], item)
    if "properties" in schema:
        assert set(schema.get("required", [])) <= set(value)
        for name, member in value.items():
            check(document, schema["properties"][name], member)


def test_the_document_has_the_table_of_routes(document):
    table = re.findall(r'\{"(/\S*)", ROUTE_(\w+), SERVER_(\w+),', (ROOT / "app/server/routes.c").read_text())
    assert {
        (path, "post" if kind == "UPLOAD" else "get", kind == "OPEN")
        for path, kind, dialect in table
        if dialect in ["STENO", "WHISPER_CPP"]
    } == {
        (path, method, operation.get("security") == [])
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    }


@pytest.mark.parametrize(("path", "source"), [(PATH, "openai.c"), ("/inference", "whisper_cpp.c")])
def test_the_document_has_every_field(document, path, source):
    read = re.findall(r'form_(?!refuse)\w+\(form, "(\S+)"', (ROOT / "app/server" / source).read_text())
    content = resolved(document, document["paths"][path]["post"]["requestBody"])["content"]
    described = content["multipart/form-data"]["schema"]["properties"]
    assert {name.removesuffix("[]") for name in described} == {"file", "model", *read}


def test_replies_are_as_the_document_says(server, document, clip):
    window = clip("en-02")
    everything = {"timestamp_granularities[]": ["word", "segment"], "prompt": "a", "documents[]": "srt"}
    asked = [
        *((path, server.get(path)) for path in ["/health", "/ready", "/version", "/v1/models"]),
        ("/v1/models/{model}", server.get("/v1/models/parakeet-tdt")),
        ("/v1/models/{model}", server.get("/v1/models/none")),
        (PATH, server.upload(window, {"include[]": "logprobs"})),
        (PATH, server.upload(window, {"response_format": "verbose_json"} | everything)),
        (PATH, server.upload(window, {"response_format": "diarized_json", "split_channels": "true"})),
    ]
    for path, reply in asked:
        [operation] = document["paths"][path].values()
        response = resolved(
            document, operation["responses"].get(str(reply.status), operation["responses"]["default"])
        )
        check(document, response["content"]["application/json"]["schema"], reply.json())
