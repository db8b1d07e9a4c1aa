"""What the benchmarks share: the binary, a client, clocks, and the tables in the docs."""

import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, ClassVar, NamedTuple, Self

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("IMAGE_FORENSICS", "target/release/image-forensics")
ODIFF = next((ROOT / "node_modules").glob("@odiff/*/odiff"), ROOT / "node_modules/.bin/odiff")
sys.path.insert(0, str(ROOT / "fixtures"))

Command = Sequence[str | Path]


class Timing(NamedTuple):
    seconds: float
    # Processor time over elapsed time.
    cores: float
    answer: Any


def processor_seconds() -> float:
    """Of this process, its ended children and its running servers. Linux only."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    # The number of a process's processor clock, as clock_getcpuclockid gives it.
    servers = sum(time.clock_gettime(~pid << 3 | 2) for pid in Server.running)
    return time.process_time() + ended.ru_utime + ended.ru_stime + servers


class Server:
    """`serve` on stdio, with these folders readable."""

    running: ClassVar[set[int]] = set()

    def __init__(self, *folders: Path, **variables: str) -> None:
        self.process = subprocess.Popen(
            [BINARY, "serve", *folders],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.running.add(self.process.pid)
        self.last_id = 0
        client = {"name": "bench", "version": "1"}
        self.send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.receive()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.running.discard(self.process.pid)
        self.process.kill()
        self.process.wait()

    def send(self, method: str, params: object) -> int:
        self.last_id += 1
        print(
            json.dumps({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
            file=self.process.stdin,
            flush=True,
        )
        return self.last_id

    def receive(self) -> Any:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())

    def call(self, tool: str, **arguments: object) -> Any:
        """The `data` of a call that must succeed."""
        self.send(
            "tools/call",
            {"name": tool, "arguments": {name: str(v) if isinstance(v, Path) else v for name, v in arguments.items()}},
        )
        result = self.receive()["result"]
        assert not result["isError"], result
        body = json.loads(result["content"][0]["text"])
        return body.get("data", body)


def megabytes(pid: int, field: str = "VmHWM") -> float:
    """A running process's peak memory, or another field of its status. Linux only."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def output(command: Command) -> str:
    """Some of these programs say with their status that two images differ."""
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


def peak(command: Command) -> float:
    """In MB, from GNU time."""
    return int(subprocess.run(["time", "-f", "%M", *command], capture_output=True, text=True).stderr.split()[-1]) / 1000


def race(*contenders: Callable[[], Any], rounds: int = 7) -> list[tuple[float, Any]]:
    """Each one's fastest time and its answer. They take turns, so that all see the same machine."""
    best: list[tuple[float, Any]] = [(float("inf"), None)] * len(contenders)
    for _ in range(rounds):
        for i, contender in enumerate(contenders):
            start = time.perf_counter()
            answer = contender()
            best[i] = (min(best[i][0], time.perf_counter() - start), answer)
    return best


def turns(*contenders: Callable[[], Any], rounds: int = 5) -> list[Timing]:
    """Each one's median, after a round that warms up. Who goes first alternates."""
    answers, times = [contender() for contender in contenders], [list[tuple[float, float]]() for _ in contenders]
    for number in range(rounds):
        for at in list(range(len(contenders)))[:: -1 if number % 2 else 1]:
            # What the last one tidies up in the background is over by then.
            time.sleep(0.02)
            busy, start = processor_seconds(), time.perf_counter()
            contenders[at]()
            times[at].append((time.perf_counter() - start, processor_seconds() - busy))
    return [
        Timing(
            median(taken[0] for taken in some),
            sum(taken[1] for taken in some) / sum(taken[0] for taken in some),
            answer,
        )
        for some, answer in zip(times, answers, strict=True)
    ]


def publish(doc: str, name: str, rows: Sequence[Sequence[str]]) -> None:
    """Prints a table, and puts it between its markers in a doc. The first row is the heading."""
    table = "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
    print(table)
    path, start, end = ROOT / "docs" / doc, f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, rest = path.read_text().split(start)
    path.write_text(f"{before}{start}{table}{rest[rest.index(end) :]}")
