"""72 voters on 64 motions, against a loopback server in a process of its own.

    python -m tests.bench.votes [--concurrency 8 32] [--motions 64] [--faults 0.2]

The ideal is calls x latency / concurrency. The time is the whole command's, start-up included.
Memory is the command's peak resident size, beside that of a session an eighth as long.
"""

import argparse
import asyncio
import hashlib
import json
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.loopback import document

CHOICES = ("AYE", "AYE", "AYE", "NAY", "ABSTAIN")
HANG_TIMEOUT = 0.5


class Server:
    """Far lighter than a threaded server, which would itself be what is measured."""

    def __init__(self, latency: float, faults: float) -> None:
        self.latency, self.faults, self.chance = latency, faults, random.Random(0)
        self.open = self.peak = self.requests = 0
        self.faulted: Counter[str] = Counter()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = int(re.search(rb"content-length: (\d+)", head, re.I)[1])
                body = json.loads(await reader.readexactly(length))
                self.requests += 1
                self.open += 1
                self.peak = max(self.peak, self.open)
                try:
                    writer.write(await self.respond(body["messages"][-1]["content"], reader))
                finally:
                    self.open -= 1
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def respond(self, prompt: str, reader: asyncio.StreamReader) -> bytes:
        lot = self.chance.random()
        if lot < self.faults / 2:
            self.faulted["hung"] += 1
            await reader.read()
            raise ConnectionError
        await asyncio.sleep(self.latency)
        if lot < self.faults:
            self.faulted["failed"] += 1
            status, body = b"500 Error", b'{"error": {"message": "overloaded"}}'
        else:
            status, body = b"200 OK", json.dumps(document("openai", answer(prompt))).encode()
        return b"HTTP/1.1 %s\r\ncontent-length: %d\r\n\r\n%s" % (status, len(body), body)


def answer(prompt: str) -> str:
    if cast := re.search(r'number="1">\nVote: (\w+)', prompt):
        return json.dumps({"reason": "It says so.", "vote": cast[1], "confidence": 0.9})
    choice = CHOICES[hashlib.sha256(prompt.encode()).digest()[0] % len(CHOICES)]
    return f"Vote: {choice}\nThe measurements shown in the debate settle the matter for me."


async def session(arguments: argparse.Namespace, concurrency: int, motions: int) -> dict:
    server = Server(arguments.latency, arguments.faults)
    listener = await asyncio.start_server(server.serve, "127.0.0.1", 0, backlog=1024)
    url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/v1"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config.toml").write_text(f'[endpoints.lab]\nurl = "{url}"\n')
        (folder / "motions.txt").write_text("".join(f"Adopt change {n}.\n" for n in range(motions)))
        command = [sys.executable, "-m", "tournament", "vote", str(folder / "motions.txt")]
        command += ["--council", "lab/a,lab/b,lab/c", "--config", str(folder / "config.toml")]
        command += ["--voters", str(arguments.voters), "--voting-concurrency", str(concurrency)]
        command += ["--out", str(folder / "record"), "--json"]
        command += ["--task-timeout", str(HANG_TIMEOUT)] if arguments.faults else []
        streams = [
            (os.POSIX_SPAWN_OPEN, number, str(folder / stream), os.O_WRONLY | os.O_CREAT, 0o600)
            for number, stream in ((1, "stdout"), (2, "stderr"))
        ]
        started = time.perf_counter()
        # A bare environment, so that the command can find no real key.
        process = os.posix_spawn(sys.executable, command, {"HOME": name}, file_actions=streams)
        _, status, usage = await asyncio.to_thread(os.wait4, process, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit((folder / "stderr").read_text())
        minutes = json.loads((folder / "stdout").read_text())
    listener.close()

    due, votes = arguments.voters * motions, minutes["votes"]
    counts = [one["final"] for one in minutes["motions"]]
    counted = sum(one["ayes"] + one["nays"] + one["abstentions"] for one in counts)
    if not due == counted == len(votes) == len({vote["id"] for vote in votes}):
        sys.exit(f"{due} votes were due, and {counted} were counted.")
    if server.peak > concurrency:
        sys.exit(f"{server.peak} requests were open at once, over the bound of {concurrency}.")
    return {
        "concurrency": concurrency,
        "votes": counted,
        "calls": minutes["usage"]["calls"],
        "requests": server.requests,
        "seconds": round(seconds, 1),
        "of_ideal": round(server.requests * arguments.latency / concurrency / seconds, 3),
        "cpu_ms_a_request": round(1000 * (usage.ru_utime + usage.ru_stime) / server.requests, 2),
        "most_open": server.peak,
        "peak_mib": round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), 1),
        "faults": dict(server.faulted),
        "flags": dict(Counter(flag for vote in votes for flag in vote["flags"])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--concurrency", type=int, nargs="+", default=[8, 32])
    parser.add_argument("--voters", type=int, default=72)
    parser.add_argument("--motions", type=int, default=64)
    parser.add_argument("--latency", type=float, default=0.05)
    parser.add_argument("--faults", type=float, default=0, help="the share that fail or hang")
    arguments = parser.parse_args()
    for concurrency in arguments.concurrency:
        short = asyncio.run(session(arguments, concurrency, max(1, arguments.motions // 8)))
        whole = asyncio.run(session(arguments, concurrency, arguments.motions))
        print(json.dumps(whole | {"peak_mib_at_an_eighth": short["peak_mib"]}), flush=True)


if __name__ == "__main__":
    main()
