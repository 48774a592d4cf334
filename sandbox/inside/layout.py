"""Puts a program in its folder, while none of its processes is running."""

import os

from . import archive, folders, host, users
from .order import DATA, Order
from .watch import Fault


def lay_out(order: Order, owner: int | None) -> None:
    with users.acting_as(owner):
        _test_data(order)
    if name := order.snapshot or order.base:
        file = host.fetch(name)
        try:
            with users.acting_as(owner):
                archive.unpack(file, "/candidate")
        except OSError as error:
            host.give_up("A program's files could not be copied into a cell", error)
    try:
        if not order.snapshot:
            folders.remove(order.removed, "/candidate")
            folders.lay(order.files, "/candidate", owner)
        if not (order.setup and order.after_setup):
            folders.lay(order.overlay, "/candidate", owner)
        folders.link_data(order.data, "/candidate", owner)
    except OSError as error:
        raise Fault("load", f"the files could not be written: {error.strerror}") from error


def _test_data(order: Order) -> None:
    """A label or an engine's own users can deny what the modes allow."""
    for name in order.data:
        try:
            os.close(os.open(f"{DATA}/{name}", os.O_RDONLY))
        except OSError as error:
            host.give_up(f"Cells cannot read the data {name!r}", error)
