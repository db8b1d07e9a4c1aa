"""A client of `serve --http`, for the stateless revision of MCP, and a server to try it on."""

import contextlib
import http.client
import json
import os
import secrets
import subprocess
import threading
from collections.abc import Iterator
from typing import Any

from harness import BINARY, Command

VERSION = "2026-07-28"
TOKEN = secrets.token_hex()


class Http:
    def __init__(self, address: str, pid: int) -> None:
        self.address, self.pid = address, pid

    def post(self, tool: str, **arguments: object) -> http.client.HTTPConnection:
        meta = {"io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {}}
        params = {"name": tool, "arguments": arguments, "_meta": meta}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}, default=str)
        headers = {"mcp-protocol-version": VERSION, "mcp-method": "tools/call", "mcp-name": tool}
        types = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
        connection = http.client.HTTPConnection(self.address, timeout=300)
        connection.request("POST", "/mcp", body, headers | types | {"authorization": f"Bearer {TOKEN}"})
        return connection

    def call(self, tool: str, **arguments: object) -> Any:
        """The envelope, which must be well formed."""
        with contextlib.closing(self.post(tool, **arguments)) as connection:
            message = connection.getresponse().read().decode().strip().split("\n")[-1].removeprefix("data: ")
        result = json.loads(message)["result"]
        envelope = json.loads(result["content"][0]["text"])
        assert result["isError"] != envelope["ok"] and ("data" if envelope["ok"] else "error") in envelope
        return envelope


@contextlib.contextmanager
def serving(arguments: Command, **variables: str) -> Iterator[Http]:
    command: Command = [BINARY, "serve", "--http", "--port=0", *arguments]
    variables["IMAGE_FORENSICS_TOKEN"] = TOKEN

    with subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            address = next(line for line in process.stderr if line.startswith("Listening")).split("/")[2]
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield Http(address, process.pid)
        finally:
            process.kill()
