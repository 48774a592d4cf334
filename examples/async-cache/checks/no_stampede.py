import asyncio

import numpy as np


async def check(candidate):
    fetched = []

    async def fetch(key):
        fetched.append(key)
        await asyncio.sleep(0.3)
        return np.zeros(3)

    cache = candidate.Cache(fetch)
    await asyncio.gather(*(cache.get("hot") for _ in range(5)))
    assert fetched == ["hot"]
