"""How packages get into trees and images: from an index of the tests' own, under odd settings."""

import hashlib
import json
import os
import shutil
import tarfile
import uuid
from contextlib import closing

import docker
import pytest

from sandbox import Command, Environment, EnvironmentRefused, Job, Program
from sandbox.environment import CargoProject, Install, PythonProject
from sandbox.environments import (
    crates,
    images,
    interpreters,
    network,
    pip_settings,
    stored_images,
    trees,
    wheels,
)
from sandbox.environments.install_command import RESTORE
from sandbox.environments.redaction import redact
from sandbox.files import host_path
from tests.sandbox.cells import files
from tests.sandbox.wheelhouse import PASSWORD, index, wheel
from tournament.library import doctor


@pytest.fixture
def house(tmp_path, monkeypatch):
    """The folder of the only index that pip's settings name."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (folder := tmp_path / "index").mkdir()
    with index(folder) as address:
        settings = f"[global]\nindex-url = {address}\nno-cache-dir = yes\nuser = yes\n"
        (tmp_path / "pip.conf").write_text(settings)
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        # So that no made-up name is ever asked of a public index.
        assert pip_settings.read()["PIP_INDEX_URL"] == address
        yield folder


def install(root, environment):
    """The packages' folder and the notes, without the rest of a tree."""
    notes = []
    root.mkdir(exist_ok=True)
    for request in wheels.requests(environment):
        notes += wheels.install(request, root, interpreters.running(), "python3")[1]
    return {path.stem for path in root.glob("opt/packages/*.dist-info")}, notes


def test_settings_that_would_send_packages_elsewhere_are_left_out(house, tmp_path, monkeypatch):
    wheel(house, "top", requires=["under"])
    wheel(house, "under")
    elsewhere = str(tmp_path / "elsewhere")
    for name in ("USER", "REQUIRE_VIRTUALENV", "DRY_RUN", "NO_DEPS", "QUIET"):
        monkeypatch.setenv(f"PIP_{name}", "1")
    for name in ("PREFIX", "ROOT", "TARGET", "PYTHON", "REQUIREMENT"):
        monkeypatch.setenv(f"PIP_{name}", elsewhere)
    assert PASSWORD in pip_settings.read()["PIP_INDEX_URL"]
    assert install(tmp_path / "root", Environment(packages=("top",)))[0] == {"top-1.0", "under-1.0"}
    assert not os.path.exists(elsewhere)


def test_a_project_keeps_its_lock_and_loses_its_published_copy(house, tmp_path):
    for name, version in (("held", "1.0"), ("held", "2.0"), ("raised", "1.0"), ("raised", "2.0")):
        wheel(house, name, version, module=f"{name}/v{version[0]}.py")
    wheel(house, "mine", module="mine/__init__.py")
    wheel(house, "plugin", requires=["mine", "held"])
    project = PythonProject(
        names=("mine",), required=("held", "raised"), locked=("held==1.0", "raised==1.0")
    )
    environment = Environment(project=project, packages=("plugin", "raised>=2"), wheels_only=True)
    assert install(tmp_path / "root", environment) == ({"held-1.0", "plugin-1.0", "raised-2.0"}, [])
    packages = tmp_path / "root/opt/packages"
    assert not (packages / "mine").exists()
    assert [path.name for path in packages.glob("raised/*.py")] == ["v2.py"]


def test_what_is_optional_cannot_sink_the_install(house, tmp_path):
    wheel(house, "fine")
    wheel(house, "needy", requires=["absent"])
    project = PythonProject(optional=("fine", "needy", "gone"), locked=("fine==9",))
    installed, notes = install(tmp_path / "root", Environment(project=project))
    assert installed == {"fine-1.0"}
    assert sorted(note.split()[0] for note in notes) == ["Pinned", "gone", "needy"]


def test_an_index_that_is_down_leaves_nothing_out_and_shows_no_password(
    house, tmp_path, monkeypatch
):
    with index(house) as closed:
        monkeypatch.setenv("PIP_INDEX_URL", f"{closed}{PASSWORD}/")
    monkeypatch.setenv("PIP_RETRIES", "1")
    with pytest.raises(EnvironmentRefused, match="refused") as refusal:
        install(tmp_path / "root", Environment(project=PythonProject(optional=("fine",))))
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "Could not fetch https://me:TOKEN@host/simple/x/: no",
        "git clone 'https://TOKEN@host/x.git' failed",
        "no https://me:a@TOKEN@host:8/x",
        "for url: https://host/TOKEN/simple",
        "https://host?key=TOKEN",
        "HTTPSConnectionPool(host='host'): Max retries exceeded with url: /TOKEN/x",
    ],
)
def test_a_message_keeps_only_the_host_of_an_address(text):
    assert "TOKEN" not in redact(text) and "host" in redact(text)


def test_a_local_package_counts_by_its_content(tmp_path):
    def key(*packages):
        return next(wheels.requests(Environment(packages=tuple(map(str, packages))))).recipe()

    first = wheel(tmp_path / "a", "tiny", code="x = 1")
    before = key(first)
    assert key(wheel(tmp_path / "b", "tiny", code="x = 1")) == before
    assert key(f"tiny @ {first.as_uri()}") == before != key(f"{first}[extra]")
    assert key(wheel(tmp_path / "a", "tiny", code="x = 2")) != before
    (tmp_path / "b/code.py").write_text("x = 1")
    before = key(tmp_path / "b")
    for left_by_a_build in ("build/lib", "b.egg-info", "__pycache__"):
        (tmp_path / "b" / left_by_a_build).mkdir(parents=True)
        (tmp_path / "b" / left_by_a_build / "code.py").touch()
    assert key(tmp_path / "b") == before
    (tmp_path / "b/code.py").write_text("x = 2")
    assert key(tmp_path / "b") != before


def test_a_local_wheel_is_installed_without_its_place(house, tmp_path):
    path = wheel(tmp_path / "my wheels", "tiny")
    assert install(tmp_path / "root", Environment(packages=(str(path),)))[0] == {"tiny-1.0"}
    assert not list((tmp_path / "root").rglob("direct_url.json"))
    with pytest.raises(EnvironmentRefused, match="does not exist"):
        wheels.Request("", "", (f"{path}.whl",)).check()


@pytest.mark.skipif(not shutil.which("apt-get"), reason="`apt` needs a Debian host")
def test_libraries_are_found_by_name(cells):
    source = """
        import ctypes, ctypes.util
        assert ctypes.util.find_library("c") == "libc.so.6"
        assert ctypes.CDLL(ctypes.util.find_library("blas")).ddot_ and ctypes.CDLL("libblas.so.3")
    """
    cells.passes(source, None, environment=Environment(apt=("libblas3",)))


@pytest.fixture(scope="module")
def with_pip():
    """Built under the machine's own settings, before a test replaces them."""
    environment = Environment(packages=("pip",))
    trees.build(environment, print)
    return environment


def test_an_install_command_fetches_and_leaves_only_what_it_added(with_pip, cells, house, tmp_path):
    wheel(house, "tiny")
    (base := tmp_path / "base").mkdir()
    for name in ("kept", "deleted"):
        (base / name).write_text("base")
    command = "pip install -q tiny && mkdir deps && cp kept deps && echo home > ~/cached"
    environment = with_pip.plus(
        Environment(install=Install(command=command, folder=host_path(base)))
    )
    program = Program(files=files({"kept": "candidate"}), setup=RESTORE)
    look = "python -c 'import tiny' && test ! -e deleted && cat kept deps/kept ~/cached && env"
    job = Job(program=program, test=Command(command=look), environment=environment)
    printed = cells.passes(job).output
    assert printed.startswith("candidatebasehome") and PASSWORD not in printed


@pytest.fixture
def client(tmp_path, monkeypatch):
    """A Docker client whose settings hold a proxy's password."""
    if stored_images.tags() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Docker engine answers")
    for name in network.PROXIES:
        monkeypatch.delenv(name, raising=False)
    with index(tmp_path) as proxy:
        proxies = {"default": {"httpsProxy": proxy, "noProxy": "127.0.0.1"}}
        (tmp_path / "config.json").write_text(json.dumps({"proxies": proxies}))
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        with closing(docker.from_env(timeout=600)) as client:
            yield client


def test_off_linux_pips_settings_are_used_and_no_password_is_kept(
    with_pip, client, house, tmp_path, monkeypatch
):
    base = images.build(client, with_pip, print, {})
    monkeypatch.setattr(images, "_COPIES_THE_HOST", False)
    monkeypatch.setattr(images, "_official", lambda _: base)
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / "cache"))
    name = f"p{uuid.uuid4().hex}"
    wheel(house, name, requires=["near"])
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheel(tmp_path, "near").parent))
    packages = (name, str(wheel(tmp_path, "local")))
    image = images.build(client, Environment(packages=packages), print, {})
    try:
        look = f"python3 -c 'import {name}, near, local' && env"
        look += f' && test -z "$(grep -rs {PASSWORD} /tmp /opt /etc /root)"'
        printed = client.containers.run(
            image, ["-c", look], entrypoint="sh", remove=True, use_config_proxy=False
        )
        kept = [printed, client.api.inspect_image(image), client.api.history(image)]
        assert PASSWORD not in repr(kept)
    finally:
        client.api.remove_image(image)


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_cargos_settings_are_used_and_their_password_is_not_kept(tmp_path, monkeypatch):
    (registry := tmp_path / "registry/ti/ny").mkdir(parents=True)
    manifest = '[package]\nname = "tiny"\nversion = "1.0.0"\n'
    (tmp_path / "Cargo.toml").write_text(manifest)
    with tarfile.open(crate := registry / "tiny.crate", "w:gz") as archive:
        archive.add(tmp_path / "Cargo.toml", "tiny-1.0.0/Cargo.toml")
        archive.addfile(tarfile.TarInfo("tiny-1.0.0/src/lib.rs"))
    digest = hashlib.sha256(crate.read_bytes()).hexdigest()
    entry = {"name": "tiny", "vers": "1.0.0", "deps": [], "features": {}, "cksum": digest}
    (registry / "tiny").write_text(json.dumps(entry))
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def fetch(name):
        text = f'{manifest.replace("tiny", "mine")}[dependencies]\n{name} = "1"'
        project = CargoProject(manifests=(("Cargo.toml", text),))
        return crates.fetch([project], True, tmp_path / name)

    with index(tmp_path / "registry") as address:
        download = {"dl": address + "ti/ny/{crate}.crate"}
        (tmp_path / "registry/config.json").write_text(json.dumps(download))
        (tmp_path / "config.toml").write_text(
            f'source.crates-io.replace-with = "ours"\nsource.ours.registry = "sparse+{address}"'
        )
        assert fetch("tiny") == "tiny-1.0.0"
        with pytest.raises(EnvironmentRefused, match="absent") as refusal:
            fetch("absent")
    kept = [path.read_text() for path in (tmp_path / "tiny").rglob("*") if path.is_file()]
    assert PASSWORD not in repr([kept, refusal.value])


def test_doctor_finds_an_image_in_which_a_password_was_saved(with_pip, client):
    # As the last release made them: the client adds its proxies, and the commit keeps them.
    container = client.containers.create(images.build(client, with_pip, print, {}), ["true"])
    image = container.commit(images.REPOSITORY, uuid.uuid4().hex)
    try:
        [finding] = doctor._cache()
        assert image.tags[0].rpartition("/")[2] in finding.detail and PASSWORD not in finding.detail
    finally:
        container.remove()
        image.remove()


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"PIP_REQUIRE_HASHES": "true"}, "PIP_REQUIRE_HASHES=0"),
        ({"PIP_NO_INDEX": "1"}, "PIP_FIND_LINKS"),
        ({"PIP_KEYRING_PROVIDER": "import"}, ".netrc"),
        ({"PIP_INDEX_URL": "http://localhost:3141/"}, "host.docker.internal"),
    ],
)
def test_a_setting_that_stops_every_install_has_its_remedy(settings, remedy):
    [obstacle] = pip_settings.obstacles(settings, in_a_container=True)
    assert remedy in obstacle


def test_doctor_reads_pips_settings_and_quotes_none(house, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_REQUIRE_HASHES", "1")
    assert ["require hashes" in finding.detail for finding in doctor._pip()] == [True]
    (tmp_path / "pip.conf").write_text(f"password {PASSWORD}")
    [finding] = doctor._pip()
    assert "pip config debug" in finding.detail and PASSWORD not in finding.detail
