"""A real forge on loopback, with one private repository."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from shutil import chown, copy, which

import requests

PASSWORD = "only-for-this-test"
REPOSITORY = "maintainer/support"
SETTINGS = """
RUN_USER = nobody
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[log]
LEVEL = Error
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""


class Gitea:
    def __init__(self, url, tokens):
        self.url = url
        self.tokens = tokens
        self.remote = f"{url}/{REPOSITORY}.git"

    def call(self, verb, path, body=None, login="maintainer"):
        """A path that does not start with a slash is the repository's."""
        path = path if path.startswith("/") else f"/repos/{REPOSITORY}/{path}"
        headers = {"Authorization": f"token {self.tokens[login]}"}
        reply = requests.request(verb, f"{self.url}/api/v1{path}", json=body, headers=headers, timeout=60)
        reply.raise_for_status()
        return reply.json() if reply.content else None

    @property
    def push_url(self):
        return self.remote.replace("://", f"://maintainer:{self.tokens['maintainer']}@")


@contextmanager
def serving():
    """Gitea refuses to run as root, so it gets a copy of itself in a folder that `nobody` can reach."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "app.ini").write_text(SETTINGS.format(home=home, port=port))
        program = [copy(Path(which("gitea")).resolve(), home), "--config", home / "app.ini"]
        for path in (home, home / "app.ini"):
            chown(path, "nobody")
        nobody = {
            "user": "nobody",
            "cwd": home,
            "env": {"HOME": folder, "USER": "nobody", "PATH": os.defpath},
        }

        def command(*words):
            return subprocess.check_output([*program, *words], text=True, **nobody).strip()

        def add_user(login):
            user = ["--username", login]
            details = [
                "--password",
                PASSWORD,
                "--email",
                f"{login}@example.com",
                "--must-change-password=false",
            ]
            command("admin", "user", "create", "--admin", *user, *details)
            return command("admin", "user", "generate-access-token", *user, "--scopes", "all", "--raw")

        command("migrate")
        gitea = Gitea(
            f"http://127.0.0.1:{port}", {name: add_user(name) for name in ("maintainer", "stageblame")}
        )
        with subprocess.Popen([*program, "web"], **nobody) as server:
            try:
                wait_until(lambda: _listening(port))
                gitea.call(
                    "POST", "/user/repos", {"name": "support", "private": True, "default_branch": "main"}
                )
                yield gitea
            finally:
                server.terminate()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
