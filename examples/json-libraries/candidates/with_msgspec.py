import msgspec

dumps = msgspec.json.encode
