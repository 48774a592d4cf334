"""What is installed in a cell."""

from sandbox.files import HostPath, JobData, omitted


class Mount(JobData):
    """Data that every cell can read and none can change."""

    name: str
    """Its relative POSIX path in the candidate's folder, and in the check's."""
    source: HostPath


class Environment(JobData):
    """What is installed. Checks can import the packages too."""

    image: str | None = None
    packages: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()
    wheels_only: bool = False
    data: tuple[Mount, ...] = omitted(())
