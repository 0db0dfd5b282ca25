"""JSON Lines over the socket that leads to stageblame."""

from __future__ import annotations

import json
import os
import socket
import threading
from typing import Any

MAX_MESSAGE = 16 * 2**20
TOO_LARGE = f"the output is larger than {MAX_MESSAGE // 2**20} MiB"


class TooLarge(Exception):
    pass


class Channel:
    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(fileno=descriptor)
        self.socket.setblocking(True)
        self.socket.set_inheritable(False)
        self._lines = self.socket.makefile("rb")
        self._sending = threading.RLock()  # a finalizer may open a file, and so send, at any point

    def receive(self) -> Any:
        line = self._lines.readline()
        if not line:
            os._exit(0)
        return json.loads(line)

    def send(self, message: dict[str, Any]) -> None:
        line = json.dumps(message).encode() + b"\n"
        if len(line) > MAX_MESSAGE:
            raise TooLarge(TOO_LARGE)
        with self._sending:
            self.socket.sendall(line)

    def close(self) -> None:
        self._lines.close()
        self.socket.close()
