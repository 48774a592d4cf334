"""Tiny wheels, and an index on loopback that serves them behind a password."""

import base64
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "s3cret-of-the-index"


def wheel(folder, name, version="1.0", code="", requires=(), module=None):
    """The same arguments give the same bytes."""
    info = f"{name}-{version}.dist-info"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    members = {
        module or f"{name}.py": code or f"version = {version!r}",
        f"{info}/METADATA": "\nRequires-Dist: ".join([*metadata, *requires]),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
    }
    members[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in [*members, f"{info}/RECORD"])
    path = folder / name / f"{name}-{version}-py3-none-any.whl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for member, text in members.items():
            archive.writestr(zipfile.ZipInfo(member), text)
    return path


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        expected = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] == f"Basic {expected}":
            super().do_GET()
        else:
            self.send_error(401)

    def log_message(self, *_):
        pass


@contextmanager
def index(folder):
    """Gives its address, with the password in it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://me:{PASSWORD}@127.0.0.1:{server.server_port}/"
        server.shutdown()
