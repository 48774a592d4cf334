class Cache:
    def __init__(self, fetch):
        self.fetch, self.values = fetch, {}

    async def get(self, key):
        if key not in self.values:
            self.values[key] = await self.fetch(key)
        return self.values[key]

    async def fill(self, table):
        for key in table:
            table[key] = await self.get(key)
