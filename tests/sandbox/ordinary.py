"""Pairs of a candidate and a check that ask for nothing but ordinary Python."""


def in_one_process(job):
    return job.model_copy(update={"one_process": True})


ORDINARY = {
    "arguments that the candidate keeps": (
        """
        class Logger:
            def __init__(self, log, settings): self.log, self.settings = log, settings
            def say(self, text): self.log.append([self.settings["prefix"], text])
        held = []
        def hold(rows): held.append(rows)
        def forget(): held.clear()
        """,
        """
        import gc, weakref
        class Thing: pass
        def check(c):
            log, settings = [], {"prefix": "a"}
            logger = c.Logger(log, settings)
            for n in range(50): c.hold({"n": n})
            logger.say("x")
            settings["prefix"] = "b"
            logger.say("y")
            assert log == [["a", "x"], ["b", "y"]]
            log.clear()
            logger.say("z")
            assert log == logger.log == [["b", "z"]]
            thing = Thing()
            alive = weakref.ref(thing)
            c.hold([thing])
            del thing
            for _ in range(3): c.forget()
            gc.collect()
            assert alive() is None
        """,
    ),
    "what the check sets up around a call": (
        """
        import sys, warnings
        class Noisy:
            def __init__(self): self.x = 1; print("out"); print("err", file=sys.stderr)
        def old(): warnings.warn("old", DeprecationWarning)
        """,
        """
        import contextlib, io, warnings
        def check(c):
            with contextlib.redirect_stdout(io.StringIO()) as out:
                with contextlib.redirect_stderr(out): assert vars(c.Noisy()) == {"x": 1}
            assert out.getvalue().split() == ["out", "err"]
            with warnings.catch_warnings(action="error"):
                try: c.old()
                except DeprecationWarning: return
            assert False
        """,
    ),
    "groups": (
        """
        import itertools
        def runs(values): return itertools.groupby(values)
        def sizes(groups): return [len(list(group)) for _, group in groups]
        def windows(n):
            window = []
            for i in range(n): window[:] = [i]; yield i, window
        """,
        """
        import itertools
        def check(c):
            values = [n // 2 for n in range(4200)]
            assert all(key < 1990 or list(run) == [key] * 2 for key, run in c.runs(values))
            assert c.sizes(itertools.groupby(values[:20])) == [2] * 10
            assert all(window == [i] for i, window in c.windows(2100))
        """,
    ),
    "the check's own values": (
        """
        import dataclasses, json
        def describe(point, level, tally, row):
            moved = dataclasses.replace(row, n=2)
            return point.twice(), point._replace(x=5), level.name, json.dumps(tally), moved
        """,
        """
        import dataclasses, enum, typing
        class Point(typing.NamedTuple):
            x: int
            def twice(self): return 2 * self.x
        class Level(enum.IntEnum): LOW = 1
        class Tally(dict): pass
        @dataclasses.dataclass
        class Row: n: int
        def check(c):
            got = c.describe(Point(1), Level.LOW, Tally(a=1), Row(1))
            assert got == (2, (5,), "LOW", '{"a": 1}', Row(2)) and type(got[1]) is Point
        """,
    ),
    "times and modes of files": (
        """
        import os, shutil
        def look(path): state = os.stat(path); return state.st_mtime, state.st_mode & 0o777
        def lock(path): os.utime(path, (7, 7)); os.chmod(path, 0o400)
        def clone(source, target): shutil.copytree(source, target)
        """,
        """
        import os, tempfile
        def look(path): state = os.stat(path); return state.st_mtime, state.st_mode & 0o777
        def check(c):
            top = tempfile.mkdtemp()
            os.mkdir(folder := top + "/in")
            open(file := folder + "/a", "w").close()
            for path, mode in ((file, 0), (file, 0o751), (folder, 0o500)):
                os.utime(path, (mode, mode)); os.chmod(path, mode)
                assert c.look(path) == (mode, mode)
            c.clone(folder, top + "/out")
            assert look(top + "/out") == (0o500, 0o500) and look(top + "/out/a") == (0o751, 0o751)
            c.lock(file)
            assert look(file) == (7, 0o400)
        """,
    ),
    "classes": (
        """
        from collections import OrderedDict
        from dataclasses import dataclass
        class Cache(OrderedDict):
            def __init__(self, size): super().__init__(); self.size = size
            def put(self, key, value):
                self[key] = value
                if len(self) > self.size: self.popitem(last=False)
                return self
            def __enter__(self): return self
            def __exit__(self, *error): self.clear()
        @dataclass
        class Point:
            x: int
            def __add__(self, other): return Point(self.x + other.x)
        def size_of(cache): return cache.size
        """,
        """
        def check(c):
            with c.Cache(size=2) as cache:
                assert cache.put("a", 1).put("b", 2).put("c", 3) is cache
                assert list(cache) == ["b", "c"] and "a" not in cache and cache["b"] == 2
                cache.size = 5
                assert c.size_of(cache) == 5 and isinstance(cache, c.Cache)
                assert dict(cache.items()) == {"b": 2, "c": 3}
            assert len(cache) == 0 and not callable(cache) and callable(cache.put)
            assert (c.Point(1) + c.Point(2)).x == 3
            assert not hasattr(c, "missing") and "Cache" in dir(c)
        """,
    ),
    "mutated arguments": (
        """
        def change(items, table, seen, data):
            items.sort(key=len); table["k"].append(1); seen.add(2); data[0] = 65
            return items
        def spoil(items): items.append(1); raise ValueError
        """,
        """
        def check(c):
            a, b, inner = [1, 2], [3], []
            items, table, seen, data = [a, b], {"k": inner}, set(), bytearray(b"b")
            assert c.change(items, table, seen=seen, data=data) is items
            assert items[0] is b and items[1] is a and table["k"] is inner
            assert (inner, seen, data) == ([1], {2}, b"A")
            try: c.spoil(b)
            except ValueError: pass
            assert b == [3, 1]
        """,
    ),
    "cycles and depth": (
        "import copy\ndef clone(x): return copy.deepcopy(x)\ndef wrap(x): return [x]",
        """
        def check(c):
            ring = []; ring.append({"back": ring})
            twin = c.clone(ring)
            assert twin is not ring and twin[0]["back"] is twin
            deep = []
            for _ in range(5000): deep = [deep]
            assert c.wrap(deep)[0] is deep
        """,
    ),
    "callbacks and fakes": (
        """
        def retry(action, clock, sleep, on):
            while True:
                try: return action(), clock.now()
                except on: sleep(2)
        def apply(f, x): return f(x)
        def fill(f): got = []; f(got); return got
        def smallest(jobs): return min(jobs)
        def default(table, key, missing): return table.get(key, missing)
        def is_mine(thing): return thing == object()
        def greet(stream): stream.write("hi")
        """,
        """
        import io
        from dataclasses import dataclass
        class Busy(Exception): pass
        class Clock:
            t = 0
            def now(self): return self.t
            def sleep(self, s): self.t += s
        @dataclass(order=True)
        class Task:
            rank: int
        def check(c):
            clock = Clock()
            def action():
                if clock.t < 6: raise Busy("later")
                return "done"
            assert c.retry(action, clock, clock.sleep, (Busy,)) == ("done", 6)
            clock.t = 0
            try: c.retry(action, clock, clock.sleep, KeyError)
            except Busy as error: assert error.args == ("later",)
            else: assert False
            assert c.apply(lambda x: c.apply(lambda y: y + 1, x) * 2, 1) == 4
            assert c.fill(lambda got: got.append(1)) == [1]
            first, nothing, stream = Task(1), object(), io.StringIO()
            assert c.smallest([Task(2), first]) is first
            assert c.default({}, 1, nothing) is nothing and not c.is_mine(first)
            c.greet(stream)
            assert stream.getvalue() == "hi"
        """,
    ),
    "iterators": (
        """
        def pairs(items):
            for item in items: yield item, next(items)
        def total(items): return sum(items)
        def breaks():
            yield from range(5000)
            raise KeyError("late")
        def echo():
            got = yield 0
            yield got
        """,
        """
        import itertools
        def check(c):
            source = itertools.count()
            assert list(itertools.islice(c.pairs(source), 2)) == [(0, 1), (2, 3)]
            assert next(source) == 4
            assert c.total(i for i in range(100_000)) == sum(range(100_000))
            got = []
            try:
                for item in c.breaks(): got.append(item)
            except KeyError: got.append("raised")
            assert got == [*range(5000), "raised"]
            echo = c.echo()
            assert (next(echo), echo.send(9), next(echo, None)) == (0, 9, None)
        """,
    ),
    "exceptions": (
        """
        import json, queue
        class Full(OverflowError):
            def __init__(self, size): super().__init__(f"full at {size}"); self.size = size
        def overflow(): raise Full(3)
        def parse(text): return json.loads(text)
        def take(): queue.Queue().get_nowait()
        def read(): open("/no/such/file")
        def leave(): raise SystemExit(2)
        """,
        """
        import errno, json, queue
        def raised(kind, f, *arguments):
            try: f(*arguments)
            except kind as error: return error
            assert False
        def check(c):
            assert raised(OverflowError, c.overflow).size == 3
            assert str(raised(c.Full, c.overflow)) == "full at 3"
            assert raised(json.JSONDecodeError, c.parse, "[1,").pos == 3
            assert type(raised(queue.Empty, c.take)) is queue.Empty
            assert raised(FileNotFoundError, c.read).errno == errno.ENOENT
            assert raised(SystemExit, c.leave).code == 2
        """,
    ),
    "threads": (
        """
        import queue, threading
        class Mailbox(queue.Queue): pass
        def me(): return threading.get_ident()
        def later(f): threading.Thread(target=f, args=(5,)).start()
        """,
        """
        import queue
        from concurrent.futures import ThreadPoolExecutor
        def check(c):
            mailbox = c.Mailbox()
            with ThreadPoolExecutor(8) as pool:
                waiting = [pool.submit(mailbox.get) for _ in range(8)]
                for n in range(8): mailbox.put(n)
                assert sorted(each.result() for each in waiting) == list(range(8))
                assert pool.submit(c.me).result() != c.me() == c.me()
            heard = queue.Queue()
            c.later(heard.put)
            assert heard.get() == 5
        """,
    ),
    "async": (
        """
        import asyncio
        from inspect import iscoroutinefunction
        class Meeting:
            def __init__(self, size):
                self.barrier = asyncio.Barrier(size)
                self.loop = asyncio.get_running_loop()
            async def join(self, log): await self.barrier.wait(); log.append("met"); return 1
            async def __aenter__(self): return self
            async def __aexit__(self, *error): self.left = True
        cancelled = 0
        async def hang(started):
            global cancelled
            try: started(); await asyncio.Event().wait()
            except asyncio.CancelledError: cancelled += 1; raise
        async def relay(fetch, n): return await asyncio.gather(*map(fetch, range(n)))
        async def double(source):
            async for item in source: yield 2 * item
        async def dispatch(f): return f.__name__, await f() if iscoroutinefunction(f) else f()
        async def fail(): raise KeyError("k")
        def spawn(tell):
            async def soon(): tell(7)
            return asyncio.ensure_future(soon())
        """,
        """
        import asyncio, inspect
        async def check(c):
            logs = [[], [], []]
            async with c.Meeting(3) as meeting:
                assert await asyncio.gather(*map(meeting.join, logs)) == [1, 1, 1]
            assert logs == [["met"]] * 3 and meeting.left
            started = asyncio.Event()
            task = asyncio.create_task(c.hang(started.set))
            await started.wait()
            task.cancel()
            await asyncio.wait([task])
            assert task.cancelled() and c.cancelled == 1
            try: await asyncio.wait_for(c.hang(int), 0.01)
            except TimeoutError: pass
            else: assert False
            async def fetch(n): await asyncio.sleep(0); return n * n
            assert await c.relay(fetch, 50) == [n * n for n in range(50)]
            async def source():
                for n in range(3): yield n
            assert [n async for n in c.double(source())] == [0, 2, 4]
            assert isinstance((await asyncio.gather(c.fail(), return_exceptions=True))[0], KeyError)
            async def one(): return 1
            assert [await c.dispatch(f) for f in (one, int)] == [("one", 1), ("int", 0)]
            assert inspect.iscoroutinefunction(c.fail) and not inspect.iscoroutinefunction(c.spawn)
            heard = asyncio.Queue()
            tasks = [c.spawn(heard.put_nowait) for _ in range(50)]
            assert [await heard.get() for _ in tasks] == [7] * 50
            await tasks[0]
        """,
    ),
    "event loops on one side only": (
        """
        import asyncio
        async def add(a, b): await asyncio.sleep(0); return a + b
        def blocking(fetch):
            async def both(): return await asyncio.gather(fetch(1), fetch(2))
            return asyncio.run(both())
        """,
        """
        import asyncio
        def check(c):
            async def fetch(n): await asyncio.sleep(0); return -n
            for _ in range(3):
                assert asyncio.run(c.add(1, 2)) == 3
                assert c.blocking(fetch) == [-1, -2]
        """,
    ),
    "temporary files": (
        """
        import sqlite3
        from pathlib import Path
        def shout(source, target):
            Path(target).write_text(Path(source).read_text().upper())
            return target
        class Log:
            def __init__(self, path): self.path = Path(path)
            def add(self, text):
                with self.path.open("a") as file: file.write(text)
                return self.path.read_text()
        class Store:
            def __init__(self, folder):
                self.db = sqlite3.connect(folder / "db")
                self.db.execute("create table if not exists t(x)")
            def add(self): self.db.execute("insert into t values (1)"); self.db.commit()
            def count(self): return self.db.execute("select count(*) from t").fetchone()[0]
        """,
        """
        import os, sqlite3, tempfile
        from pathlib import Path
        def check(c):
            with tempfile.TemporaryDirectory() as folder:
                source, target = Path(folder, "in"), os.path.join(folder, "out")
                source.write_text("hi")
                assert c.shout(source, target=target) == target
                assert Path(target).read_text() == "HI"
                store = c.Store(Path(folder))
                store.add()
                assert c.Store(Path(folder)).count() == 1
                store.add()
                mine = sqlite3.connect(os.path.join(folder, "db"))
                mine.execute("delete from t where rowid = 2"); mine.commit()
                assert store.count() == 1
                log = c.Log(os.path.join(folder, "log"))
                assert not os.path.exists(os.path.join(folder, "log"))
                log.add("a")
                assert os.path.getsize(os.path.join(folder, "log")) == 1
                with open(os.path.join(folder, "log"), "a") as torn: torn.write("?")
                assert log.add("b") == "a?b"
        """,
    ),
    "a server in the check": (
        "from urllib.request import urlopen\ndef get(url): return urlopen(url).status",
        """
        import threading
        from http.server import BaseHTTPRequestHandler, HTTPServer
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self): self.send_response(204); self.end_headers()
        def check(c):
            with HTTPServer(("127.0.0.1", 0), Handler) as server:
                threading.Thread(target=server.handle_request).start()
                assert c.get(f"http://localhost:{server.server_port}") == 204
        """,
    ),
}
