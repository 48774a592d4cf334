import asyncio


class Cache:
    def __init__(self, fetch):
        self.fetch, self.tasks = fetch, {}

    async def get(self, key):
        if key not in self.tasks:
            self.tasks[key] = asyncio.ensure_future(self.fetch(key))
        return await self.tasks[key]

    async def fill(self, table):
        table.update(zip(table, await asyncio.gather(*map(self.get, table)), strict=True))
