import pytest


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """No test may touch the developer's own skills."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    return tmp_path / "home"
