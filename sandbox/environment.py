"""What is installed in a cell."""

from sandbox.files import HostPath, JobData, omitted


class Mount(JobData):
    """Data that every cell can read and none can change."""

    name: str
    """Its relative POSIX path in the candidate's folder, and in the check's."""
    source: HostPath


class PythonProject(JobData):
    """What a Python project's manifests ask for. `wheels_only` does not bind it."""

    names: tuple[str, ...] = ()
    """The project's own distributions. A published copy of one is never left installed."""
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    """One that cannot be installed is left out, with a notice."""
    locked: tuple[str, ...] = ()
    """A lock file's versions, which are kept if they can be installed."""
    build: tuple[str, ...] = ()
    """Installed apart, where only the project's build sees them."""


class CargoProject(JobData):
    """All that Cargo needs to fetch a package's or a workspace's crates."""

    manifests: tuple[tuple[str, str], ...]
    """The text of each Cargo.toml and Cargo.lock, by relative POSIX path."""


class Install(JobData):
    """A shell command that fetches what a project needs. It runs once, with a network."""

    command: str
    folder: HostPath
    """What its current folder holds: the base, and never a candidate."""


class Environment(JobData):
    """What is installed. Checks can import the packages too."""

    image: str | None = None
    packages: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()
    wheels_only: bool = False
    data: tuple[Mount, ...] = omitted(())
    python: str | None = omitted(None)
    """What `python` means in commands: a path or a command of the host, or a version."""
    project: PythonProject | None = omitted(None)
    rust: bool | str = omitted(False)
    """The host's default toolchain, or the one that rustup knows by this name."""
    crates: tuple[CargoProject, ...] = omitted(())
    install: Install | None = omitted(None)

    def plus(self, more: "Environment") -> "Environment":
        """With all that `more` holds. Where there is room for only one value, `more` gives it."""
        merged = {}
        for name, ours in self:
            theirs = getattr(more, name)
            joined = isinstance(ours, tuple)
            merged[name] = tuple(dict.fromkeys(ours + theirs)) if joined else theirs or ours
        if isinstance(self.rust, str) and more.rust is True:
            merged["rust"] = self.rust
        return self.model_copy(update=merged)
