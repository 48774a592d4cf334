"""A run's manifest, scanned for keys."""

from collections.abc import Iterable

from tournament.council.providers.keys import holds_secret
from tournament.council.providers.roster import Roster, built_in_key_names
from tournament.domain.manifest import Manifest as Manifest
from tournament.domain.manifest import Receipt as Receipt


def manifest_of(receipts: Iterable[Receipt], roster: Roster | None) -> Manifest:
    manifest = Manifest.of(receipts, roster)
    names = roster.key_names if roster else built_in_key_names()
    if holds_secret(manifest.model_dump_json(), names):
        return manifest
    return manifest.model_copy(update={"secret_safety": "verified_no_secrets"})
