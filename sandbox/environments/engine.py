"""Makes one image at a time on a Docker or Podman engine, and remembers it in the cache."""

import hashlib
import os
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from docker.errors import NotFound

from sandbox.environments import leases, network

REPOSITORY = "tournament-sandbox"
_FORMAT = 2
"""In every tag. Images of format 1 may hold a proxy's password."""


class StepFailed(Exception):
    """Holds the end of what the step printed."""


@contextmanager
def _archive(members: Mapping[str, Path]) -> Iterator[IO[bytes]]:
    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mtime = int(member.mtime)
        return member

    with tempfile.TemporaryFile(dir=leases.cache()) as archive:
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, path in members.items():
                tar.add(path, name, recursive=False, filter=owned_by_root)
        archive.seek(0)
        yield archive


def contents(folder: Path, place: str = ".") -> dict[str, Path]:
    """All that `folder` holds, by its path under `place`. A folder comes before what is in it."""
    found = {place: folder}
    for at, folders, names in os.walk(folder):
        for path in (Path(at, name) for name in folders + names):
            found[f"{place}/{path.relative_to(folder).as_posix()}"] = path
    return found


class Engine:
    def __init__(self, client: Any, labels: dict[str, str]) -> None:
        self._api, self._labels = client.api, labels

    def find(self, name: str) -> str | None:
        try:
            return str(self._api.inspect_image(name)["Id"])
        except NotFound:
            return None

    def once(self, recipe: str, below: str | None, make: Callable[[str], object]) -> str:
        """The id of the image for `recipe`. If there is none, `make` is given its name."""
        tag = hashlib.sha256(f"{_FORMAT} {below} {recipe}".encode()).hexdigest()[:24]
        # The marker holds the image's size. It tells `tournament cache` that the image is ours.
        name, marker = f"{REPOSITORY}:{tag}", leases.cache() / "images" / tag
        leases.hold(marker)
        with leases.lock(f"image-{tag}"):
            if found := self.find(name):
                return found
            make(name)
            image = self._api.inspect_image(name)
            shared = self._api.inspect_image(below)["Size"] if below else 0
            marker.parent.mkdir(exist_ok=True)
            marker.write_text(str(max(image["Size"] - shared, 0)))
            return str(image["Id"])

    def import_tree(self, name: str, tree: Path, variables: Mapping[str, str]) -> None:
        changes = [f"ENV {key}={value}" for key, value in variables.items()]
        with _archive(contents(tree)) as archive:
            # Podman 4.3 ignores a tag that is given apart from the repository.
            self._api.import_image_from_data(archive, name, None, changes)

    def add_files(self, name: str, below: str, members: Mapping[str, Path]) -> None:
        with self._container(below, "true", online=False) as container:
            with _archive(members) as archive:
                self._api.put_archive(container, "/", archive)
            self._commit(container, name)

    def run(self, name: str, below: str, stage: Callable[[Path], str], online: bool = True) -> str:
        """Save what a script does to `below`, and return the end of what it printed.

        `stage` fills a folder, which the script finds at `network.LENT`, and returns the script.
        """
        command = f"trap 'rm -rf {network.LENT}' EXIT; {network.START}"
        with (
            tempfile.TemporaryDirectory(dir=leases.cache()) as scratch,
            self._container(below, command, online) as container,
        ):
            folder = Path(scratch)
            network.lend(folder, stage(folder), self._api._proxy_configs.get_environment())
            with _archive(contents(folder, network.LENT[1:])) as archive:
                self._api.put_archive(container, "/", archive)
            self._api.start(container)
            code = self._api.wait(container)["StatusCode"]
            printed = self._api.logs(container, tail=5).decode(errors="replace").strip()
            if code:
                raise StepFailed(printed)
            self._commit(container, name)
            return str(printed)

    def _commit(self, container: str, name: str) -> None:
        self._api.commit(container, *name.split(":"))

    @contextmanager
    def _container(self, image: str, command: str, online: bool) -> Iterator[str]:
        # An image keeps its container's variables, and Podman adds its own proxies unless told.
        own = self._api.inspect_image(image)["Config"].get("Env") or []
        unset = set(network.PROXIES) - {variable.partition("=")[0] for variable in own}
        container = self._api.create_container(
            image,
            ["-ec", command],
            entrypoint=["/bin/sh"],
            user="0:0",
            labels=self._labels,
            environment=dict.fromkeys(sorted(unset), ""),
            use_config_proxy=False,
            # The user's settings may name an index or a proxy on the host's own address.
            host_config=self._api.create_host_config(network_mode="host" if online else "none"),
        )["Id"]
        try:
            yield container
        finally:
            self._api.remove_container(container, force=True, v=True)
