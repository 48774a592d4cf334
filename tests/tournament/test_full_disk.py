"""A real disk fills at each point of a run in turn."""

import json
import os
import shlex
import subprocess

import pytest

from tests.tournament.decisions import COMMAND, write_decision


@pytest.mark.parametrize("pages", [1, 2, 4, 9])
def test_a_full_disk_is_one_line_and_the_run_goes_on(tmp_path, quickest_backend, pages):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This user may not mount a disk.")
    (tmp_path / "disk").mkdir()
    source = write_decision(tmp_path / "in")
    flags = ["--out", "disk/record", "--json", "--sandbox", quickest_backend]
    decide = shlex.join([*COMMAND, "decide", str(source), *flags])
    script = (
        f"mount -t tmpfs -o size={4 * pages}k full disk; {decide} 2>first; echo $? >code; "
        f"mount -o remount,size=9m disk; {decide} && {shlex.join(COMMAND)} replay disk/record >x"
    )
    done = subprocess.run(
        ["unshare", "-m" if os.geteuid() == 0 else "-rm", "sh", "-c", script],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    said = (tmp_path / "first").read_text().splitlines()
    assert said[-1].startswith("The disk is full. Free some space.")
    assert ("tournament resume" in said[-1]) == (len(said) > 1)
    assert (tmp_path / "code").read_text() == "3\n"
    assert (done.returncode, json.loads(done.stdout)["winner"]) == (0, "fsum")
