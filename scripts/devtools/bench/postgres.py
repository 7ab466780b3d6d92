"""A PostgreSQL of the benchmark's own, on the loopback and in a temporary folder."""

import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..cli import Failure, run


def find() -> Path | None:
    """The folder of the server's programs. Debian keeps them off the path."""
    on_path = shutil.which("pg_ctl")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return Path(on_path).resolve().parent if on_path else debian[-1].parent if debian else None


def install() -> Path:
    if not find() and os.geteuid() == 0 and shutil.which("apt-get"):
        print("Installing PostgreSQL…")
        run("apt-get", "update")
        run("apt-get", "install", "-y", "postgresql", env={"DEBIAN_FRONTEND": "noninteractive"})
    if not (programs := find()):
        raise Failure("the service needs PostgreSQL: install its server, so that `pg_ctl` is found")
    return programs


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running() -> Iterator[str]:
    """Runs a new, empty database until the block ends, and gives its URL."""
    programs, password = install(), secrets.token_hex()
    with tempfile.TemporaryDirectory(prefix="tokaido-bench-") as name:
        home = Path(name)
        (home / "password").write_text(password)
        user = []
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            user = ["runuser", "--user=nobody", "--"]
            shutil.chown(home, "nobody")
            shutil.chown(home / "password", "nobody")
        access = ["--username=bench", "--auth=password", "--pwfile=password"]
        run(*user, programs / "initdb", "--no-sync", "--no-locale", *access, "data", cwd=home)
        port = free_port()
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        control = [*user, str(programs / "pg_ctl"), "--pgdata=data"]
        try:
            run(*control, "start", "--log=log", "-o", options, cwd=home)
            yield f"postgres://bench:{password}@127.0.0.1:{port}/postgres"
        finally:
            run(*control, "stop", "--mode=immediate", cwd=home, check=False)
