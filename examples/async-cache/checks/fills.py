import numpy as np


async def check(candidate):
    async def fetch(key):
        return np.full(3, len(key), dtype=np.float32)

    table = dict.fromkeys(["a", "bb"])
    await candidate.Cache(fetch).fill(table)
    assert table["bb"].dtype == np.float32
    assert np.array_equal(table["bb"], [2, 2, 2])
