"""What a new, confined process can be told to be: a check, a candidate, or a command."""

import json
import os
import signal
import sys
from typing import Any

from . import candidate, checking, folders, lending, suites
from .order import CHECK_FILES, CHECK_TEMP, Files


def play(parcel: dict[str, Any], files: list[int]) -> None:
    apart = parcel["role"] == "check" and not parcel["one_process"]
    if parcel["role"] == "source":
        _lay_source(parcel["files"], parcel["root"])
    home = "/check" if apart else "/candidate"
    os.environ.update(HOME=home, TMPDIR=CHECK_TEMP if home == "/check" else "/tmp")
    os.chdir(home)
    if apart:
        os.mkdir(CHECK_TEMP)
        if parcel["files"]:
            os.mkdir(CHECK_FILES)
            folders.lay(parcel["files"], CHECK_FILES)
            os.chdir(CHECK_FILES)
            sys.path.append(CHECK_FILES)
        checking.main(parcel, files)
    elif parcel["role"] == "check":
        checking.main(parcel, files)
    elif parcel["role"] == "suite":
        _collect(parcel["command"], files[0])
    elif parcel["role"] == "candidate":
        candidate.main(parcel["module"], files)
    elif "lend" in (request := _read(files[0]) if files else parcel):
        _carry()
    else:
        _execute(request)


def _carry() -> None:
    with open(0, "rb") as source, open(1, "wb") as sink:
        sink.write(lending.serve(source.read()))
    os._exit(0)


def _lay_source(files: Files, root: str) -> None:
    os.makedirs(root, exist_ok=True)
    folders.lay(files, root)
    folders.make_read_only(root)
    os._exit(0)


def _collect(command: str, file: int) -> None:
    with open(file, "w") as report:
        json.dump(suites.collect(command), report)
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
        if parcel.get("timeout") is not None:
            # The timer outlives the exec, and its signal ends the command.
            signal.setitimer(signal.ITIMER_REAL, max(parcel["timeout"], 1e-6))
        os.execvpe(argv[0], argv, {**os.environ, **parcel.get("env", {})})
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127)
