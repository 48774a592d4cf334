import subprocess
import time

import redis

subprocess.Popen(
    ["redis-server", "--bind", "127.0.0.1", "--appendonly", "yes", "--appendfsync", "always"],
    stdout=subprocess.DEVNULL,
)
server = redis.Redis("127.0.0.1", decode_responses=True, retry=None)
while True:
    try:
        server.ping()
        break
    except redis.ConnectionError:
        time.sleep(0.02)


def put(job):
    server.rpush("jobs", job)


def pending():
    return server.lrange("jobs", 0, -1)
