import sqlite3

database = sqlite3.connect("jobs.db")
database.execute("create table if not exists jobs (job text)")


def put(job):
    with database:
        database.execute("insert into jobs values (?)", [job])


def pending():
    return [job for (job,) in database.execute("select job from jobs order by rowid")]
