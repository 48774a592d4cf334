"""`tournament cache`, and the limit that runs keep."""

import io
import json
import os
import subprocess
import sys
import tarfile
import time
import uuid
from contextlib import closing

import docker
import pytest

from sandbox.environments import stored_images
from tournament.cli import cache as command
from tournament.errors import InputError
from tournament.library.cache import cache, enforce_cache_limit

MIB = 2**20
OLD, NEW = "a" * 24, "b" * 24


@pytest.fixture
def put(tmp_path, monkeypatch):
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path))

    def write(item, inside="", hours=48, size=MIB):
        file = tmp_path / item / inside
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(bytes(size))
        os.utime(tmp_path / item, (time.time() - hours * 3600,) * 2)
        return tmp_path / item

    return write


def test_each_part_is_shown_and_pruned_but_paid_answers_stay(put, capsys):
    answer = put("ask/x.json")
    things = [
        put("cells/ab/abc.json"),
        put(f"sandbox/{OLD}", "root/file"),
        put("sandbox/snapshots/abc"),
        put("bases/abc", "file"),
        put("sandbox/data/abc", "copy"),
    ]
    command.cache(as_json=True)
    parts = json.loads(capsys.readouterr().out)["parts"]
    sizes = {part["name"]: part["size"] // MIB for part in parts}
    assert sizes == {"cells": 1, "trees": 1, "images": 0, "snapshots": 1, "bases": 1, "data": 1}
    being_written = put("bases/new-x", "file", hours=0)
    command.cache(prune=True)
    assert "Freed 5.0 MiB." in capsys.readouterr().out
    assert answer.exists() and being_written.exists() and not any(map(os.path.exists, things))


def test_a_file_that_trees_share_counts_once(put):
    old = put(f"sandbox/{OLD}", "root/shared", hours=9)
    new = put(f"sandbox/{NEW}", "root/own", hours=8)
    os.link(old / "root/shared", new / "root/shared")
    assert cache().size // MIB == 2
    assert cache(prune=True, keep=MIB * 3 // 2).size == 0


def test_the_limit_takes_the_oldest_and_spares_the_last_hour(put, monkeypatch, tmp_path):
    things = [put(f"bases/{hours}", "file", hours) for hours in (9, 5, 0.5, 0.1)]
    for limit, left in (("3.5m", [False, True, True, True]), ("0", [False, False, True, True])):
        monkeypatch.setenv("TOURNAMENT_CACHE_LIMIT", limit)
        enforce_cache_limit()
        assert [thing.exists() for thing in things] == left
        (tmp_path / "pruned").unlink()


def test_what_a_process_holds_stays_until_it_dies(put):
    tree = put(f"sandbox/{OLD}", "root/file")
    script = (
        "import pathlib, sys; from sandbox.environments.leases import hold; "
        "hold(pathlib.Path(sys.argv[1])); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tree], **pipes) as holder:
        holder.stdout.readline()
        assert cache(prune=True).in_use == 1 and tree.exists()
        holder.kill()
    assert cache(prune=True).in_use == 0 and not tree.exists()


def test_only_this_caches_images_are_pruned(put):
    if stored_images.tags() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Docker engine answers")
    ours, other = uuid.uuid4().hex, uuid.uuid4().hex
    with closing(docker.from_env()) as client:
        for tag in (ours, other):
            with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
                tar.addfile(tarfile.TarInfo(tag))
            client.api.import_image_from_data(archive.getvalue(), f"tournament-sandbox:{tag}")
    put(f"sandbox/images/{ours}").write_text("1000")
    usage = cache(prune=True)
    left = stored_images.tags() & {ours, other}
    stored_images.remove(other)
    assert left == {other} and usage.freed == 1000 and usage.other_images


@pytest.mark.parametrize("size", ["", "lots", "-1g", "20", "1e9"])
def test_a_bad_size_removes_nothing(put, size):
    thing = put("bases/abc", "file")
    with pytest.raises(InputError, match="--keep should be a size"):
        command.cache(prune=True, keep=size)
    assert thing.exists()
