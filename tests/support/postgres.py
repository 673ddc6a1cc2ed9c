"""A real PostgreSQL, whose superuser postgres has the password postgres."""

import os
import subprocess
from contextlib import contextmanager

from tests.support.programs import environment
from tests.support.registry import free_port, listening


class Postgres:
    def __init__(self):
        self.port, self.bin = free_port(), environment("postgresql", "17")

    def __call__(self, query, user="postgres", password="postgres", database="postgres"):
        """The result as text, or None if the login or the query fails."""
        argv = [
            self.bin / "psql",
            "-XAt",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-U",
            user,
            "-d",
            database,
            "-c",
            query,
        ]
        done = subprocess.run(argv, env={"PGPASSWORD": password}, capture_output=True, text=True)
        return None if done.returncode else done.stdout.strip()


@contextmanager
def open_postgres(folder):
    server, data = Postgres(), folder / "postgres"
    # It refuses to run as root, and is content with another number for the same user.
    as_user = ["unshare", "--user", "--map-user=1", "--map-group=1"] if os.geteuid() == 0 else []
    (folder / "password").write_text("postgres")
    setup = [
        server.bin / "initdb",
        data,
        "-Upostgres",
        "-Ascram-sha-256",
        f"--pwfile={folder / 'password'}",
        "--no-sync",
        "-EUTF8",
    ]
    subprocess.run([*as_user, *setup], check=True, capture_output=True)
    argv = [
        *as_user,
        server.bin / "postgres",
        "-D",
        data,
        "-h",
        "127.0.0.1",
        "-p",
        str(server.port),
        "-k",
        "",
        "-F",
    ]
    with listening(argv, server.port):
        yield server
