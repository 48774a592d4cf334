"""What an exported test runs: the inputs, against the outcomes that the record wanted."""

from __future__ import annotations

import json
import os
import sys
import tempfile


def main() -> None:
    folder = sys.path[0]
    with open(f"{folder}/wanted.json") as file:
        wanted = json.load(file)
    with tempfile.TemporaryDirectory() as scratch:
        # The driver's modules read this as they are imported.
        os.environ["OBSERVING_SCRATCH"] = scratch
        from .comparing import ANY_ORDER, alike
        from .driver import observe

        order, ledger, _ = observe(folder)
        notes = ledger.notes()
    for _, why in notes.get("unloaded", ())[:1]:
        sys.exit(f"Loading the function {why}")
    if wanted["right"] is not None:
        outcome = dict(notes["text"])[0]
        rules = wanted["tolerance"], wanted["absolute_tolerance"], wanted["messages"]
        for right in wanted["right"]:
            if alike(outcome + ANY_ORDER * right.endswith(ANY_ORDER), right, *rules):
                return
        sys.exit(f"{wanted['input']} {outcome}\nA right one " + "\nor ".join(wanted["right"]))
    pinned = [(n, digest) for n, digest in enumerate(wanted["digests"]) if digest is not None]
    differing = [order["inputs"][n] for n, digest in pinned if ledger.digests[n] != digest]
    if differing:
        smallest = min(map(repr, differing), key=len)
        sys.exit(f"{len(differing):,} of {len(pinned):,} inputs differ. The smallest: {smallest}")
