"""What a new, confined process can be told to be: a check, a candidate, or a command."""

import json
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from . import archive, candidate, checking, folders, lending, suites
from .order import CANDIDATE_HOME, CHECK_FILES, CHECK_TEMP, REPORT

_PROJECT_TOOLS = "/candidate/.tournament/bin"


def play(parcel: dict[str, Any], files: list[int]) -> None:
    role = parcel["role"]
    if role == "source":
        _lay_source(parcel, files)
    elif role == "check" and not parcel["one_process"]:
        _enter_checks_folder(parcel)
    else:
        _enter_candidates_folder(imports=role in ("check", "candidate"))
    if role == "check":
        checking.main(parcel, files)
    elif role == "suite":
        _collect(parcel["command"], files[0])
    elif role == "report":
        _pass_on_report(files[0])
    elif role == "candidate":
        candidate.main(parcel["module"], files)
    elif "lend" in (request := _read(files[0]) if files else parcel):
        _carry()
    else:
        _execute(request)


def _enter_checks_folder(parcel: dict[str, Any]) -> None:
    os.environ.update(HOME="/check", TMPDIR=CHECK_TEMP)
    os.chdir("/check")
    os.mkdir(CHECK_TEMP)
    if parcel["files"] or parcel["data"]:
        os.mkdir(CHECK_FILES)
        folders.lay(parcel["files"], CHECK_FILES)
        folders.link_data(parcel["data"], CHECK_FILES)
        os.chdir(CHECK_FILES)
        sys.path.append(CHECK_FILES)


def _enter_candidates_folder(imports: bool) -> None:
    path = f"{_PROJECT_TOOLS}:{os.environ['PATH']}"
    os.environ.update(HOME=CANDIDATE_HOME, TMPDIR="/tmp", PATH=path)
    os.chdir("/candidate")
    # This Python started before the project was installed, so it has yet to see it.
    if imports and (site := sys.modules.get("_tournament_site")):
        site.activate()


def _carry() -> None:
    with open(0, "rb") as source, open(1, "wb") as sink:
        sink.write(lending.serve(source.read()))
    os._exit(0)


def _lay_source(parcel: dict[str, Any], base: list[int]) -> None:
    root = parcel["root"]
    if not os.path.exists(root):
        os.mkdir(root)
        if base:
            archive.unpack(base[0], root)
        folders.remove(parcel["removed"], root)
        folders.lay(parcel["files"], root)
        folders.make_read_only(root)
    os._exit(0)


def _collect(command: str, file: int) -> None:
    with open(file, "w") as report:
        json.dump(suites.collect(command), report)
    os._exit(0)


def _pass_on_report(file: int) -> None:
    with open(file, "w") as sink, suppress(OSError), open(REPORT, "rb") as report:
        json.dump(report.read(2**26).decode(errors="replace"), sink)
    os._exit(0)


def _read(file: int) -> Any:
    with open(file, "rb") as request:
        return json.load(request)


def _execute(parcel: dict[str, Any]) -> None:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    argv = parcel["argv"]
    try:
        folders.lay(parcel.get("overlay", {}), "/candidate")
        os.chdir(parcel.get("cwd") or ".")
        if parcel.get("suite"):
            os.environ.update(suites.prepare(argv[-1]))
        os.execvpe(argv[0], argv, {**os.environ, **parcel.get("env", {})})
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127)
