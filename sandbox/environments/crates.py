"""Rust in a cell: a toolchain of the host, and crates that are fetched but never built."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from sandbox.environment import CargoProject
from sandbox.environments import libraries
from sandbox.environments.redaction import redact
from sandbox.jobs import EnvironmentRefused

CRATES = "/opt/crates"
CONFIG = "/.cargo/config.toml"
"""Cargo looks in each folder above the current one, so this holds for every command."""

_PREFIX = "/opt/rust"
_TOOLS = ("cargo", "rustc", "rustdoc", "rustfmt", "cargo-fmt", "cargo-clippy", "clippy-driver")
# Each cell starts from a copy of the build, which these keep small.
_SETTINGS = """[net]
offline = true
[build]
incremental = false
[profile.dev]
debug = false
"""
_TARGETS = {"bin": "src/bin", "test": "tests", "bench": "benches", "example": "examples"}


def _run(tool: str, rust: bool | str, *arguments: str, cwd: Path | None = None) -> str:
    path = f"{os.environ.get('PATH', '')}{os.pathsep}{Path.home() / '.cargo/bin'}"
    if not (program := shutil.which(tool, path=path)):
        raise EnvironmentRefused(
            f"Rust needs `{tool}` on this machine's PATH. Install it: rustup.rs"
        )
    variables = os.environ | {"RUSTUP_AUTO_INSTALL": "0", "CARGO_TERM_COLOR": "never"}
    if isinstance(rust, str):
        # rustup would take a path for a toolchain, and run what is there.
        if not re.fullmatch(r"\w[\w.-]*", rust):
            raise EnvironmentRefused(f"{rust!r} in `rust` is not a toolchain's name.")
        variables["RUSTUP_TOOLCHAIN"] = rust
    # Outside any project, whose settings could name another toolchain or a program to run.
    result = subprocess.run(
        [program, *arguments],
        cwd=cwd or Path(program).anchor,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if result.returncode:
        words = result.stderr[max(result.stderr.find("error"), 0) :].replace(f"{cwd}{os.sep}", "")
        # Quoted lines of a settings file may hold a token.
        lines = [line for line in words.splitlines() if not re.match(r"\s*\d*\s*\|", line)]
        reason = redact(" ".join(" ".join(lines).split())).removeprefix("error: ")
        raise EnvironmentRefused(f"`{tool} {arguments[0]}` failed: {reason[:500]}")
    return result.stdout


def toolchain(rust: bool | str) -> str:
    """Its version and its processor."""
    return _run("rustc", rust, "-vV")


def copy_toolchain(rust: bool | str, root: Path) -> None:
    sysroot = Path(_run("rustc", rust, "--print", "sysroot").strip())
    host = re.findall(r"^host: (\S+)", toolchain(rust), re.MULTILINE)[0]
    tools = [sysroot / "bin" / name for name in _TOOLS if (sysroot / "bin" / name).exists()]
    if not (sysroot / "bin/cargo").exists() and (cargo := shutil.which("cargo")):
        tools.append(Path(cargo))
    for tool in tools:
        libraries.copy(tool, root, f"{_PREFIX}/bin/{tool.name}")
        (root / "usr/local/bin" / tool.name).symlink_to(f"../../..{_PREFIX}/bin/{tool.name}")
    libraries.copy_for(tools, root, _PREFIX)
    # rustc takes the folder above its driver's for its own, and a distribution's driver is in /usr.
    home = _PREFIX if any((root / _PREFIX[1:]).glob("lib/librustc_driver*")) else "/usr"
    shutil.copytree(
        sysroot / "lib/rustlib" / host,
        root / home[1:] / "lib/rustlib" / host,
        ignore=shutil.ignore_patterns("llvm-*", "llc", "opt", "wasm-*"),
        ignore_dangling_symlinks=True,
    )
    write_config({}, root)


def write_config(sources: dict[str, dict[str, str]], root: Path) -> None:
    lines = [_SETTINGS]
    for name, source in sources.items():
        lines.append(f"[source.{json.dumps(name)}]")
        lines += [f"{key} = {json.dumps(value)}" for key, value in source.items()]
    config = root / CONFIG[1:]
    config.parent.mkdir(exist_ok=True)
    config.unlink(missing_ok=True)
    config.write_text("\n".join(lines) + "\n")


def _stubs(manifest: dict[str, Any]) -> Iterator[str]:
    """Cargo refuses a manifest whose source files are missing, though it reads none of them."""
    if package := manifest.get("package"):
        yield from ("src/lib.rs", "build.rs")
        if "default-run" in package:
            yield f"src/bin/{package['default-run']}.rs"
        for kind, folder in _TARGETS.items():
            yield from (f"{folder}/{each.get('name')}.rs" for each in manifest.get(kind, []))


def _lay_out(project: CargoProject, folder: Path) -> None:
    for name, text in project.manifests:
        path = PurePosixPath(name)
        if path.name not in ("Cargo.toml", "Cargo.lock"):
            raise EnvironmentRefused(f"{name} is not one of Cargo's manifests.")
        try:
            stubs = list(_stubs(tomllib.loads(text))) if path.suffix == ".toml" else []
        except (tomllib.TOMLDecodeError, AttributeError, TypeError):
            stubs = []  # Cargo says what is wrong, if this manifest matters.
        for place, content in {**dict.fromkeys(stubs, ""), path.name: text}.items():
            target = (folder / path.parent / place).resolve()
            if target.is_relative_to(folder.resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(content, encoding="utf-8")


def fetch(projects: Sequence[CargoProject], rust: bool | str, root: Path) -> str:
    """Under the user's Cargo settings, none of which reach `root`. Returns the crates' versions."""
    vendor = root / CRATES[1:]
    vendor.mkdir(parents=True)
    sources: dict[str, dict[str, str]] = {"crates-io": {"replace-with": "vendored-sources"}}
    options = ("--versioned-dirs", "--no-delete", "--respect-source-config", str(vendor))
    for project in projects:
        with tempfile.TemporaryDirectory() as scratch:
            _lay_out(project, Path(scratch))
            printed = _run("cargo", rust, "vendor", *options, cwd=Path(scratch))
        # Sources are named by their addresses, which may hold a password from the settings.
        sources |= tomllib.loads(re.sub(r"(https?://)[^/\s]*@", r"\1", printed)).get("source", {})
    write_config(sources | {"vendored-sources": {"directory": CRATES}}, root)
    return " ".join(sorted(os.listdir(vendor)))
