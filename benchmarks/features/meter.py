"""The CPU time and memory of one step."""

import resource
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    cpu: float
    server: float  # Postgres's CPU seconds
    megabytes: float

    @property
    def seconds(self):
        return self.cpu + self.server


class Meter:
    """Measures this process, those that it has waited for, and its database's sessions on Postgres."""

    def __init__(self, location):
        self.sessions = Sessions(location) if location.startswith("postgres") else None
        self.restart()

    def restart(self):
        self.start = self._so_far()

    def read(self):
        now = self._so_far()
        return Usage(now.cpu - self.start.cpu, now.server - self.start.server, now.megabytes)

    def _so_far(self):
        both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        cpu = sum(usage.ru_utime + usage.ru_stime for usage in both)
        megabytes = max(usage.ru_maxrss for usage in both) / 1024
        if self.sessions:
            return Usage(cpu - self.sessions.cost_of_watching, self.sessions.cpu(), megabytes)
        return Usage(cpu, 0.0, megabytes)


class Sessions:
    """Watches the server's processes, since their times go with them. One that ends loses up to 50 ms."""

    QUERY = "SELECT pid FROM pg_stat_activity WHERE datname = %s AND backend_type != 'autovacuum worker'"

    def __init__(self, url):
        import psycopg

        server, self.database = url.rsplit("/", 1)
        self.admin = psycopg.connect(f"{server}/postgres", autocommit=True)
        self.by_pid, self.cost_of_watching = {}, 0.0
        threading.Thread(target=self._watch, daemon=True).start()

    def cpu(self):
        for (pid,) in self.admin.execute(self.QUERY, [self.database]):
            with suppress(psutil.NoSuchProcess):
                times = psutil.Process(pid).cpu_times()
                self.by_pid[pid] = times.user + times.system
        return sum(self.by_pid.values())

    def _watch(self):
        while True:
            time.sleep(0.05)
            self.cpu()
            self.cost_of_watching = time.thread_time()
