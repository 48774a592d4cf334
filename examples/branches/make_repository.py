"""Build a small repository with two branches: python make_repository.py FOLDER"""

import shutil
import subprocess
import sys
from pathlib import Path

here, folder = Path(__file__).parent, Path(sys.argv[1])
folder.mkdir(parents=True)


def git(*arguments):
    identity = ["-c", "user.name=example", "-c", "user.email=example@example.invalid"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


git("init")
for branch in ("main", "refactor"):
    git("checkout", "-b", branch)
    shutil.copytree(here / branch, folder, dirs_exist_ok=True)
    git("add", ".")
    git("commit", "--no-gpg-sign", "-m", branch)
git("checkout", "main")
print(f"Now run: tournament decide {folder}")
