"""Build a repository with two fixes of one bug: python make_repository.py [FOLDER]

It prints the folder, which is a temporary one by default.
On main, `shorten` returns more than `width` characters. Both fixes pass the tests.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

if len(sys.argv) > 2 or any(Path(name).exists() for name in sys.argv[1:]):
    sys.exit("Name one new folder, or none: python make_repository.py [FOLDER]")
here = Path(__file__).parent
folder = Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp(prefix="two-fixes-"))
folder.mkdir(parents=True, exist_ok=True)


def git(*arguments):
    identity = ["-c", "user.name=example", "-c", "user.email=example@example.invalid"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


git("init")
for branch in ("main", "fix-a", "fix-b"):
    git("checkout", "-b", branch)
    for file in (here / branch).glob("*.py"):
        shutil.copyfile(file, folder / file.name)
    git("add", ".")
    git("commit", "--no-gpg-sign", "-m", branch)
    git("checkout", "main")
print(folder)
