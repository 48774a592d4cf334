def start(box):
    """Start the candidate's server. Returns a function from SQL to the numbers that it selects."""
    box.run("chmod 700 db && bin/pg_ctl start --pgdata db --log server.log", check=True)
    psql = ["bin/psql", "--host=127.0.0.1", "--username=shop", "-At", "postgres"]
    return lambda sql: [int(word) for word in box.run(psql, stdin=sql, check=True).stdout.split()]
