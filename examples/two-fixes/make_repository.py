"""Build a repository with two fixes of one bug: python make_repository.py FOLDER

On main, `shorten` returns more than `width` characters. Both fixes pass the tests.
"""

import shutil
import subprocess
import sys
from pathlib import Path

if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
    sys.exit("Name one new folder: python make_repository.py FOLDER")
here, folder = Path(__file__).parent, Path(sys.argv[1])
folder.mkdir(parents=True)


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
print(f"Now run: cd {folder} && tournament compare fix-a fix-b")
