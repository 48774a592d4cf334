"""Adding up a run's receipts into its manifest."""

import math
from collections.abc import Iterable

from tournament.council.providers.keys import holds_secret
from tournament.council.providers.roster import Roster, built_in_key_names
from tournament.domain.manifest import Manifest, Receipt


def manifest_of(receipts: Iterable[Receipt], roster: Roster | None) -> Manifest:
    receipts = tuple(receipts)
    made = [receipt for receipt in receipts if not receipt.cached]
    unpriced = tuple(sorted({receipt.model for receipt in made if receipt.cost is None}))
    known_cost = math.fsum(receipt.cost or 0 for receipt in made)
    manifest = Manifest(
        members=tuple(dict.fromkeys(m.id for m in roster.members)) if roster else (),
        families=tuple(sorted({r.family for r in receipts if r.error is None})),
        receipts=receipts,
        calls=len(made),
        failures=sum(receipt.error is not None for receipt in made),
        cache_hits=len(receipts) - len(made),
        input_tokens=sum(receipt.input_tokens or 0 for receipt in made),
        output_tokens=sum(receipt.output_tokens or 0 for receipt in made),
        cost=None if unpriced else known_cost,
        known_cost=known_cost,
        unpriced=unpriced,
        catalog_date=roster.catalog_date if roster else None,
    )
    names = roster.key_names if roster else built_in_key_names()
    if holds_secret(manifest.model_dump_json(), names):
        return manifest
    return manifest.model_copy(update={"secret_safety": "verified_no_secrets"})
