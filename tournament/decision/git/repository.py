"""Running git on the user's repository without changing it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.environments.redaction import redact
from tournament.errors import InputError

UNSHALLOW = (
    "Run `git fetch --unshallow` and fetch that branch (in GitHub Actions, set fetch-depth: 0)."
)
# A hook sets these, and they would point every command at the hook's own repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SETTINGS = (
    *("core.splitIndex=false", "core.fsmonitor=false", "core.quotePath=false"),
    *("core.safecrlf=false", f"core.hooksPath={os.devnull}", "apply.ignoreWhitespace=no"),
    *("user.name=tournament", "user.email=tournament@invalid"),
)


@dataclass(frozen=True)
class Repository:
    root: Path
    variables: Mapping[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        here = cls(folder.resolve())
        if top := here.ask("rev-parse", "--show-toplevel"):
            return cls(Path(top))
        return here if here.ask("rev-parse", "--is-bare-repository") == "true" else None

    def using(self, **variables: str) -> "Repository":
        return Repository(self.root, {**self.variables, **variables})

    @contextmanager
    def scratch(self, others: Sequence["Repository"] = ()) -> Iterator["Repository"]:
        """A view that also reads the objects of `others`, and whose writes are thrown away."""
        stores = [one.inner_path("objects") for one in (self, *others)]
        try:
            with tempfile.TemporaryDirectory(prefix="tournament-git-") as folder:
                Path(folder, "objects").mkdir()
                yield self.using(
                    GIT_OBJECT_DIRECTORY=f"{folder}/objects",
                    GIT_ALTERNATE_OBJECT_DIRECTORIES=os.pathsep.join(
                        json.dumps(str(store), ensure_ascii=False) for store in stores
                    ),
                    GIT_INDEX_FILE=f"{folder}/index",
                )
        except OSError as error:
            where = error.filename or "A temporary file"
            raise InputError(f"{where}: {error.strerror}. Mend that, and run again.") from None

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        command = ["git", *settings, "-C", str(self.root), *arguments]
        try:
            return subprocess.run(command, input=stdin, capture_output=True, env=self._environ())
        except FileNotFoundError:
            raise InputError(
                "This needs the git command, which was not found. Install it."
            ) from None

    def ask(self, *arguments: str) -> str | None:
        """The answer, or None if git has none."""
        done = self.run(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def read(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self.run(*arguments, stdin=stdin)
        if done.returncode:
            raise InputError(f"`git {arguments[0]}` failed in {self.root}: {complaint(done)}")
        return done.stdout

    def line(self, *arguments: str) -> str:
        return os.fsdecode(self.read(*arguments)).removesuffix("\n")

    def names(self, command: str, *arguments: str) -> list[str]:
        return os.fsdecode(self.read(command, "-z", *arguments)).split("\0")[:-1]

    def inner_path(self, name: str) -> Path:
        """Where git keeps `name`, which in a worktree need not be under its own .git."""
        return self.root / self.line("rev-parse", "--git-path", name)

    def find(self, revision: str) -> str | None:
        # In two steps, since a suffix would become part of a search such as ":/typo".
        found = self.ask("rev-parse", "--verify", "--end-of-options", revision)
        return found and self.ask("rev-parse", "--verify", f"{found}^{{commit}}")

    def commit(self, revision: str) -> str:
        """Like `find`, but an unknown revision is an error that names the remedy."""
        if commit := self.find(revision):
            return commit
        if self.find(f"origin/{revision}"):
            remedy = f"Did you mean 'origin/{revision}'?"
        elif self.is_shallow:
            raise InputError(f"The revision {revision!r} is not in this shallow clone. {UNSHALLOW}")
        else:
            remedy = "Fetch it, or correct the name."
        raise InputError(f"git knows no revision {revision!r}. {remedy}")

    @property
    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def blobs(self, hashes: Sequence[str]) -> Iterator[bytes]:
        """The content of each, one at a time."""
        command = ["git", "-C", str(self.root), "cat-file", "--batch"]
        with tempfile.TemporaryFile() as wanted:
            wanted.write("".join(f"{sha}\n" for sha in hashes).encode())
            wanted.seek(0)
            with subprocess.Popen(
                command,
                stdin=wanted,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=self._environ(),
            ) as git:
                assert git.stdout is not None
                for sha in hashes:
                    header = git.stdout.readline().split()
                    if len(header) != 3:
                        raise InputError(f"{self.root} lacks the object {sha}. Run `git fsck`.")
                    yield git.stdout.read(int(header[2]))
                    git.stdout.read(1)

    def _environ(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if name not in _LOCATING}
        return {**kept, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", **self.variables}


def require_repository(folder: Path, remedy: str) -> Repository:
    if repository := Repository.around(folder):
        return repository
    said = complaint(Repository(folder).run("rev-parse"))
    why = "" if "not a git repository" in said else f" that git will read ({said})"
    raise InputError(f"{folder} is not in a git repository{why}. {remedy}")


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """What git said, on one line. In a partial clone it fetches, and may name the remote."""
    lines = redact(done.stderr.decode(errors="replace")).splitlines()
    errors = [line.split(": ", 1)[1] for line in lines if line.startswith(("error: ", "fatal: "))]
    return "; ".join(list(dict.fromkeys(errors or lines))[:3]).rstrip(".")
