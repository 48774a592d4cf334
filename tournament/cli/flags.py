"""The flags that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class SandboxChoice(StrEnum):
    auto = "auto"
    docker = "docker"
    local = "local"


class PolicyChoice(StrEnum):
    strict = "strict"
    classic = "classic"


class Requirement(StrEnum):
    single = "single"


RecordFolder = Annotated[Path, Argument(metavar="DIR", help="A record's folder.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Council = Annotated[
    str | None, Option(metavar="WHO", help="host, a name in the config, or provider/model,...")
]
Config = Annotated[Path | None, Option(metavar="FILE", help="The config (or TOURNAMENT_CONFIG).")]
Sandbox = Annotated[
    SandboxChoice, Option(metavar="auto|docker|local", help="Where untrusted code runs.")
]
SandboxAsBegun = Annotated[SandboxChoice | None, Option(help="Default: as it began.")]
Workers = Annotated[int | None, Option(metavar="N", help="Cells at once. Default: by the cores.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run cells on a Dask cluster.")]
Budget = Annotated[float | None, Option(metavar="USD", help="Stop, resumable, before passing it.")]
AllowPackages = Annotated[
    str | None, Option(metavar="NAMES", help="What models and candidates may install: a,b or any.")
]
Require = Annotated[
    Requirement | None, Option(metavar="single", help="Exit 1 unless there is a single winner.")
]
Expect = Annotated[str | None, Option(metavar="ID", help="Exit 1 unless ID is on the shortlist.")]
Baseline = Annotated[
    str | None, Option(metavar="ID", help="Exit 1 if ID beats or outlives another candidate.")
]
Policy = Annotated[
    PolicyChoice | None, Option(metavar="strict|classic", help="The gate's rule. Default: strict.")
]
Eps = Annotated[float | None, Option(help="A lead up to this is a near-tie. Default: 0.04.")]
WeightSlack = Annotated[
    float | None, Option(help="How many times an executed loss counts. Default: 1; a council's, 3.")
]
TauG = Annotated[float | None, Option(help="classic: the grounded margin needed. Default: 0.6.")]
TauN = Annotated[float | None, Option(help="classic: the n_eff for consensus. Default: 3.")]
Ratify = Annotated[bool, Option("--ratify", help="Stop for approval before the freeze.")]
Tiers = Annotated[bool, Option("--tiers", help="Mix each family's sizes.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Default: .tournament/RUN.")]
Apt = Annotated[str | None, Option(metavar="NAMES", help="Debian packages to add: a,b.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the calls and a cost bound.")]
Cache = Annotated[bool, Option(help="Reuse unchanged pass/fail cells of earlier runs.")]
Search = Annotated[
    int | None, Option(metavar="N", help="Inputs to generate a function. Default: 300; 0 is off.")
]
Trusted = Annotated[
    bool, Option("--trusted", help="The candidates do not cheat: judge in one process.")
]


def names(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


Rounds = Annotated[
    int, Option(metavar="N", help="Rounds in all. Each after the first adds challengers.")
]
