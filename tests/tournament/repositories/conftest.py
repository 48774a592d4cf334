import pytest

from tests.tournament.projects import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    made = Project(tmp_path / "shop")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
