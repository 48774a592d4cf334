from pathlib import Path

path = Path("jobs.txt")
log = path.open("a")


def put(job):
    log.write(job + "\n")


def pending():
    log.flush()
    return path.read_text().splitlines()
