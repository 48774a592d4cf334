"""Gathers what a Python project needs to be built and tested, from all of its manifests."""

from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tournament.repositories.manifests import poetry, purposes
from tournament.repositories.manifests.distribution import Distribution, read_distribution
from tournament.repositories.manifests.locks import read_pins
from tournament.repositories.manifests.requirements import Needs, name_of, read_lines
from tournament.repositories.manifests.sources import Sources, table
from tournament.repositories.manifests.tox import read_tox


@dataclass
class PythonNeeds:
    distributions: dict[str, Distribution]
    """The repository's own, by folder. The first is the root's."""
    required: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    build: list[str] = field(default_factory=list)
    pins: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [canonicalize_name(each.name) for each in self.distributions.values() if each.name]


class _Gatherer:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.root = read_distribution(sources, ".")
        self.needs = PythonNeeds({".": self.root})
        self._local = self.root.local | {canonicalize_name(self.root.name): "."}
        self._seen: set[tuple[str, str]] = {(".", "")}

    def read(self, lines: list[str], folder: str = ".") -> Needs:
        return read_lines(self._sources, lines, folder)

    def follow(self, lines: list[str], folder: str = ".") -> list[str]:
        """The packages that `lines` come to, through the repository's own projects and extras."""
        read = self.read(lines, folder)
        self.needs.pins += read.pins
        self.needs.skipped += read.skipped
        packages, folders = [], list(read.folders)
        for package in read.packages:
            if (place := self._local.get(name_of(package))) is None:
                packages.append(package)
            else:
                folders.append((place, sorted(Requirement(package).extras)))
        for place, extras in folders:
            for extra in ("", *map(canonicalize_name, extras)):
                if (place, extra) not in self._seen:
                    self._seen.add((place, extra))
                    own = self._distribution(place)
                    packages += self.follow(
                        own.extras.get(extra, []) if extra else own.dependencies, place
                    )
        return packages

    def _distribution(self, folder: str) -> Distribution:
        if folder not in self.needs.distributions:
            found = self.needs.distributions[folder] = read_distribution(self._sources, folder)
            self._local = found.local | {canonicalize_name(found.name): folder} | self._local
        return self.needs.distributions[folder]


def _lists(sources: Sources, root: Distribution, python: str) -> dict[str | None, list[str]]:
    """Requirement lines by their purpose. Under None are those for anything else."""
    lists: dict[str | None, list[str]] = {"run": [], "tests": [], "development": [], None: []}
    lists["tests"], groups = read_tox(sources, python)
    for_tox: set[str] = set(map(canonicalize_name, groups))
    for name, lines in (*root.extras.items(), *root.groups.items()):
        kind = "tests" if name in for_tox else purposes.purpose(name)
        lists[None if kind == "run" else kind] += lines
    for path, kind in purposes.requirements_files(sources).items():
        lists[kind].append(f"-r {path}")
    pipfile = sources.toml("Pipfile")
    lists["run"] += poetry.lines(table(pipfile, "packages"))
    lists["development"] += poetry.lines(table(pipfile, "dev-packages"))
    return lists


def gather(sources: Sources, python: str) -> PythonNeeds:
    """`python` is the version, such as 3.11, for which tox's conditions are read."""
    gatherer = _Gatherer(sources)
    root, needs = gatherer.root, gatherer.needs
    lists = _lists(sources, root, python)
    imported = purposes.imported_by_tests(sources)
    needs.required = gatherer.follow(root.dependencies)
    wanted = gatherer.follow(lists["tests"])
    # Many a project lists everything for development in one place, and has no list for tests.
    if "pytest" not in map(name_of, wanted):
        wanted += gatherer.follow(lists["development"])
    wanted += gatherer.follow(lists["run"])
    others = gatherer.read(lists["development"] + lists[None]).packages
    plugins = purposes.pytest_plugins(sources)
    kept = {*imported, *plugins}
    spared = kept | purposes.linters_in_settings(sources)
    wanted = [
        each
        for each in wanted
        if name_of(each) in spared or not purposes.is_authors_tool(name_of(each))
    ]
    chosen = {*map(name_of, needs.required + wanted), *needs.names}
    wanted += [each for each in others if name_of(each) in kept - chosen]
    chosen.update(map(name_of, wanted))
    # First, so that whatever is in conflict with it is what gets left out.
    wanted = [name for name in ("pytest", *plugins) if name not in chosen] + wanted
    wanted.sort(key=lambda each: name_of(each) != "pytest")
    needs.optional = [each for each in wanted if each not in needs.required]
    for folder, each in needs.distributions.items():
        needs.build += gatherer.read(each.build, folder).packages
    # pip takes no constraint that has extras or an address.
    pins = gatherer.read(read_pins(sources)).packages + needs.pins
    needs.pins = [
        pin
        for pin in pins
        if not (Requirement(pin).extras or Requirement(pin).url or name_of(pin) in needs.names)
    ]
    return needs
