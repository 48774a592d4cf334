"""A small Python project in a real git repository."""

import hashlib
import subprocess

MONEY = "def total(prices):\n    return sum(prices)\n\n\ndef label(n):\n    return f'${n}'\n"
TESTS = (
    "from shop.money import label, total\n\n\n"
    "def test_total():\n    assert total([1, 2]) == 3\n\n\n"
    "def test_label():\n    assert label(3) == '$3'\n\n\n"
    "def test_known_to_fail():\n    assert label(-3) == '-$3'\n"
)
FILES = {
    ".gitignore": "*.log\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
    "shop/__init__.py": "",
    "shop/money.py": MONEY,
    "tests/test_money.py": TESTS,
}
GOOD = MONEY.replace("sum(prices)", "sum(price for price in prices if price is not None)")
BAD = MONEY.replace("sum(prices)", "sum(prices[1:])")


class Project:
    def __init__(self, root, files=FILES):
        self.root = root
        root.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        self.commit(files)

    def git(self, *arguments, folder=None):
        settings = ["user.name=A", "user.email=a@example.com", "protocol.file.allow=always"]
        command = ["git", *(word for one in settings for word in ("-c", one)), *map(str, arguments)]
        return subprocess.run(command, cwd=folder or self.root, check=True, stdout=-1).stdout

    def write(self, files, folder=None):
        """None removes a file."""
        for name, content in files.items():
            path = (folder or self.root) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD").decode().strip()

    def branch(self, name, files):
        self.git("checkout", "-q", "-b", name)
        self.commit(files)
        self.git("checkout", "-q", "main")

    def fingerprint(self):
        """Of every file, those in .git too."""
        paths = sorted(path for path in self.root.rglob("*") if path.is_file())
        return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
