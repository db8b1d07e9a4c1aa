"""The official Python client, over both transports and both lifecycles."""

import asyncio
import contextlib
import json
import os
import re
import socketserver
import subprocess
import threading

import httpx2
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

pytestmark = [
    pytest.mark.parametrize("mode", ["legacy", "2026-07-28"]),
    pytest.mark.parametrize("over", ["stdio", "http"]),
]


@contextlib.asynccontextmanager
async def connect(binary, over, variables, **options):
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")} | variables
    if over == "stdio":
        async with Client(StdioServerParameters(command=binary, args=["serve"], env=env), **options) as client:
            yield client
        return
    command = [binary, "serve", "--http", "--port", "0"]
    with subprocess.Popen(
        command, env=env | {"IMAGE_FORENSICS_TOKEN": "sesame"}, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http\S+", server.stderr.readline())[0]
            async with (
                httpx2.AsyncClient(headers={"Authorization": "Bearer sesame"}, timeout=300, trust_env=False) as http,
                Client(streamable_http_client(url, http_client=http), **options) as client,
            ):
                yield client
        finally:
            server.terminate()


def test_tools_are_listed_and_called(binary, root, over, mode):
    expected = json.loads((root / "fixtures/expected.json").read_text())["photo.jpg"]["hashes"]["phash"]
    photo = {"url": str(root / "fixtures/photo.jpg")}

    async def run():
        async with connect(binary, over, {"IMAGE_FORENSICS_ALLOWED_DIRS": str(root / "fixtures")}, mode=mode) as client:
            assert len((await client.list_tools()).tools) == 13
            assert (await client.call_tool("image_hashes", photo)).structured_content["data"]["phash"] == expected
            assert [block.type for block in (await client.call_tool("view_image", photo)).content] == ["text", "image"]
            assert (await client.call_tool("extract_exif", {"url": "invalid-url"})).is_error

    asyncio.run(run())


def test_an_upload_waits_for_approval(binary, tmp_path, over, mode):
    folder, connections, questions = tmp_path.resolve(), [], []
    (folder / "face.jpg").write_bytes(b"12345")
    (folder / "policy.toml").write_text('default = "require_approval"')

    class Refusing(socketserver.StreamRequestHandler):
        """A proxy that notes each attempt to upload and lets none through."""

        def handle(self):
            connections.append(self.rfile.readline())

    # The second is what a client sends that accepts forms by itself.
    answers = [
        types.ElicitResult(action="decline"),
        types.ElicitResult(action="accept", content={}),
        types.ElicitResult(action="accept", content={"approve": True}),
    ]

    async def answer(_, question):
        questions.append(question.message)
        return answers[len(questions) - 1]

    async def run(proxy):
        variables = {
            "NEURALDEFEND_API_KEY": "key",
            "NEURALDEFEND_MCP_ALLOWED_DIRS": str(folder),
            "IMAGE_FORENSICS_POLICY": str(folder / "policy.toml"),
            "HTTPS_PROXY": f"http://127.0.0.1:{proxy.server_address[1]}",
        }
        async with connect(binary, over, variables, mode=mode, elicitation_callback=answer) as client:
            for code, attempts in [("local_validation", 0), ("local_validation", 0), ("transport", 1)]:
                result = await client.call_tool("detect_image_authenticity", {"file_path": str(folder / "face.jpg")})
                assert (result.structured_content["error"]["code"], len(connections)) == (code, attempts)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            asyncio.run(run(proxy))
        finally:
            proxy.shutdown()
    assert len(questions) == 3
    assert all(
        part in questions[0] for part in ("detect_image_authenticity", "face.jpg", "5 bytes", "NeuroVerify", "billed")
    )
