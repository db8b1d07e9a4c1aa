"""upload.py: memory and responsiveness while a 1.5 GB sparse file goes to a loopback mock. Writes docs/performance.md.

The mock is a proxy that ends TLS itself, so the real service is never contacted. Needs openssl.
"""

import http.client
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from harness import ROOT, Server, megabytes, publish

SIZE = 1_500_000_000


def accept_upload(listener: socket.socket, tls: ssl.SSLContext) -> None:
    plain = listener.accept()[0]
    plain.recv(4096)
    plain.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    with tls.wrap_socket(plain, server_side=True) as connection, connection.makefile("rb") as stream:
        stream.readline()
        left = int(http.client.parse_headers(stream)["content-length"])
        assert left > SIZE
        while left and (chunk := stream.read(min(left, 1 << 20))):
            left -= len(chunk)
        connection.sendall(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\n\r\n")


def main(folder: Path, listener: socket.socket) -> None:
    certificate, key, photo = folder / "cert.pem", folder / "key.pem", ROOT / "fixtures/photo.jpg"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mock -addext basicConstraints=CA:FALSE"
    request += " -addext subjectAltName=DNS:deepscan.neuraldefend.com"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    threading.Thread(target=accept_upload, args=(listener, tls), daemon=True).start()
    with (folder / "video.mp4").open("wb") as video:
        video.truncate(SIZE)
    proxy = {
        "HTTPS_PROXY": f"http://127.0.0.1:{listener.getsockname()[1]}",
        "NO_PROXY": "",
        "no_proxy": "",
        "SSL_CERT_FILE": str(certificate),
    }
    with Server(photo.parent, NEURALDEFEND_API_KEY="key", NEURALDEFEND_MCP_ALLOWED_DIRS=str(folder), **proxy) as server:
        server.call("image_hashes", url=photo)
        before = most = megabytes(server.process.pid, "VmRSS")
        upload = server.send(
            "tools/call", {"name": "detect_video_authenticity", "arguments": {"file_path": str(folder / "video.mp4")}}
        )
        waits = []
        while True:
            start = time.perf_counter()
            server.send("tools/call", {"name": "image_hashes", "arguments": {"url": str(photo)}})
            if (answer := server.receive())["id"] == upload:
                break
            waits.append(time.perf_counter() - start)
            most = max(most, megabytes(server.process.pid, "VmRSS"))
            time.sleep(0.02)
    assert answer["result"]["structuredContent"]["error"]["code"] == "authentication", answer
    heading = ["Upload", "Memory grew by", "Other calls answered meanwhile", "The slowest of them"]
    publish(
        "performance.md",
        "upload",
        [heading, ["1.5 GB", f"{most - before:.1f} MB", str(len(waits)), f"{max(waits) * 1000:.0f} ms"]],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as server_socket:
        main(Path(scratch).resolve(), server_socket)
