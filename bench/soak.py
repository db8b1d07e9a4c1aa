"""soak.py [CALLS]: 32 HTTP clients mix good files, damaged ones, bad downloads and cancellations on loopback.

It is seeded. It fails on a malformed or wrong answer, or if memory or descriptors grow. Linux only.
"""

import base64
import contextlib
import http.client
import http.server
import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import BINARY, ROOT, megabytes

CLIENTS = 32
FIXTURES = ROOT / "fixtures"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
TOOLS = ["image_facts", "extract_exif", "image_hashes", "inspect_image", "view_image", "verify_content_credentials"]
VERSION = "2026-07-28"


class BadHost(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        with contextlib.suppress(OSError):
            while True:
                self.wfile.write(bytes(1 if self.path == "/slow" else 1 << 16))
                time.sleep(0.2 if self.path == "/slow" else 0)

    def log_message(self, *_: object, **__: object) -> None:
        pass


def post(address: str, tool: str, arguments: dict[str, str]) -> http.client.HTTPConnection:
    meta = {"io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {}}
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments, "_meta": meta},
    }
    headers = {"mcp-protocol-version": VERSION, "mcp-method": "tools/call", "mcp-name": tool}
    connection = http.client.HTTPConnection(address, timeout=300)
    connection.request(
        "POST",
        "/mcp",
        json.dumps(body),
        headers | {"content-type": "application/json", "accept": "application/json, text/event-stream"},
    )
    return connection


def call(address: str, tool: str, **arguments: str) -> Any:
    with contextlib.closing(post(address, tool, arguments)) as connection:
        message = connection.getresponse().read().decode().strip().split("\n")[-1].removeprefix("data: ")
    result = json.loads(message)["result"]
    envelope = json.loads(result["content"][0]["text"])
    assert result["isError"] != envelope["ok"] and ("data" if envelope["ok"] else "error") in envelope
    return envelope


def damaged(name: str, rng: random.Random) -> str:
    data = bytearray((FIXTURES / name).read_bytes())
    for _ in range(rng.randint(1, 8)):
        data[rng.randrange(min(len(data), rng.choice([200, 2000, 10**9])))] = rng.randrange(256)
    return "data:;base64," + base64.b64encode(data[: rng.choice([len(data), rng.randrange(len(data))])]).decode()


def one(address: str, bad_host: str, seed: int) -> str:
    rng = random.Random(seed)
    name, [kind] = (
        rng.choice(list(EXPECTED)),
        rng.choices(["good", "damaged", "endless", "slow", "cancelled"], [50, 44, 2, 0.5, 3.5]),
    )
    if kind == "cancelled":
        connection = post(
            address,
            "inspect_image",
            {"url": rng.choice([f"{bad_host}/slow", str(FIXTURES / "edited.jpg")]), "depth": "full"},
        )
        time.sleep(rng.random() / 10)
        connection.close()
        return kind
    if kind == "good":
        phash = call(address, "image_hashes", url=str(FIXTURES / name))["data"]["phash"]
        assert (int(phash, 16) ^ int(EXPECTED[name]["hashes"]["phash"], 16)).bit_count() <= (
            4 if name.endswith((".heic", ".avif")) else 0
        )
        return kind
    envelope = call(address, rng.choice(TOOLS), url=damaged(name, rng) if kind == "damaged" else f"{bad_host}/{kind}")
    code = envelope.get("error", {}).get("code", "ok")
    assert (
        code
        in {
            "damaged": ("ok", "INVALID_INPUT", "PARSE_ERROR", "TIMEOUT"),
            "endless": ("INVALID_INPUT",),
            "slow": ("TIMEOUT",),
        }[kind]
    ), (seed, envelope)
    return f"{kind} {code}"


def soak(server: subprocess.Popen[str], bad_host: str, calls: int) -> None:
    assert server.stderr
    address = server.stderr.readline().split("/")[2]
    for name in ("signed.jpg", "formats/exif.avif"):
        call(address, "inspect_image", url=str(FIXTURES / name))
    outcomes: Counter[str] = Counter()
    samples = []
    # Each sandbox slot keeps up to 128 MB mapped once a file has needed that much, so they are filled first.
    vast = (FIXTURES / "other.jpg").read_bytes().replace(b"\x08\x01\x68\x01\xe0", b"\x08\x2e\xe0\x2e\xe0", 1)
    url = "data:;base64," + base64.b64encode(vast).decode()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda _: call(address, "image_hashes", url=url), range(2 * (os.cpu_count() or 1))))
        for quarter in range(4):
            outcomes.update(pool.map(lambda seed: one(address, bad_host, seed), range(quarter, calls, 4)))
            time.sleep(1)
            samples.append((round(megabytes(server.pid, "VmRSS")), len(os.listdir(f"/proc/{server.pid}/fd"))))
    print(dict(sorted(outcomes.items())))
    print(f"MB and descriptors after each quarter: {samples}; peak {megabytes(server.pid):.0f} MB")
    assert samples[3][0] <= samples[1][0] + 150 and samples[3][1] <= samples[1][1] + 2


if __name__ == "__main__":
    host = http.server.ThreadingHTTPServer(("127.0.0.1", 0), BadHost)
    threading.Thread(target=host.serve_forever, daemon=True).start()
    flags = (
        f"--http --port 0 --request-timeout 5 --max-image-bytes 1000000 --private-hosts 127.0.0.1:{host.server_port}"
    )
    with subprocess.Popen([BINARY, "serve", FIXTURES, *flags.split()], stderr=subprocess.PIPE, text=True) as process:
        try:
            soak(process, f"http://127.0.0.1:{host.server_port}", int(sys.argv[1]) if sys.argv[1:] else 20_000)
        finally:
            process.kill()
