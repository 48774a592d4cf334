"""Tells from a project's conftest.py files that the newest pytest would refuse them."""

import re
from collections.abc import Iterable

from packaging.requirements import Requirement
from packaging.version import Version

from tournament.repositories.manifests.requirements import name_of
from tournament.repositories.manifests.sources import Sources

# The first release that refuses each hook, oldest first.
_REFUSED_FROM = {
    8: r"cmdline_preparse\(",
    9: r"(ignore_collect|collect_file|pycollect_makemodule|report_header|report_collectionfinish)"
    r"\(([^)]*,)?\s*(path|startdir)\s*(:[^,=)]*)?[,)]",
}


def older_pytest(sources: Sources, asked: Iterable[str]) -> tuple[str, str] | None:
    """A requirement such as `pytest<9`, and the file that needs it.

    None if the requirements that are `asked` for already choose a version.
    """
    own = [Requirement(each) for each in asked if name_of(each) == "pytest"]
    limits = [limit for each in own for limit in each.specifier]
    if any(each.url for each in own) or {x.operator for x in limits} & {"==", "===", "~="}:
        return None
    least = max((Version(x.version).major for x in limits if ">" in x.operator), default=0)
    conftests = [path for path in sources.paths if path.rpartition("/")[2] == "conftest.py"]
    for release, hook in _REFUSED_FROM.items():
        for path in conftests if least < release else ():
            if re.search(f"^def pytest_{hook}", sources.text(path) or "", re.MULTILINE):
                return f"pytest<{release}", path
    return None
