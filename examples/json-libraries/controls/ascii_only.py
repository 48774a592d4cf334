import json


def dumps(value):
    return json.dumps(value, ensure_ascii=False).encode("ascii", "replace")
