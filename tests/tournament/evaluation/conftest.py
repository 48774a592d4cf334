import json

import pytest
from typer.testing import CliRunner

from tournament.cli import app


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `tournament ...` in an empty folder, and gives the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
        printed = (
            json.loads(result.stdout) if "--json" in words and result.stdout else result.stdout
        )
        return result.exit_code, printed, result.stderr

    return run
