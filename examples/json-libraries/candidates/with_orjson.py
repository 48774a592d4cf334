import orjson

dumps = orjson.dumps
