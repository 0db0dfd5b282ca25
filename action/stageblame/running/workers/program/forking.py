"""Copy a worker that has done its imports, so that a case can have a process to itself cheaply."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import sys
import threading
from pathlib import Path

from .channel import Channel


def open_sockets() -> int:
    return sum(path.is_socket() for path in Path("/proc/self/fd").glob("*"))


def can_fork(own_sockets: int) -> bool:
    """A copy would lose the threads that an import started, and share its connections."""
    return sys.platform == "linux" and threading.active_count() == 1 and open_sockets() <= own_sockets


def serve_copies(channel: Channel) -> Channel:
    """Fork once for each socket received. Returns only in a copy."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        _, descriptors, _, _ = socket.recv_fds(channel.socket, 1, 1)
        if not descriptors:
            os._exit(0)
        if os.fork() == 0:
            channel.close()
            return _become_copy(Channel(descriptors[0]))
        os.close(descriptors[0])


def _become_copy(channel: Channel) -> Channel:
    """Fork again, leaving a small parent behind to say how the copy ended."""
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    channel.send({"group": os.getpid()})
    copy = os.fork()
    if copy == 0:
        if "numpy.random" in sys.modules:  # unlike `random`, it would repeat the same draws in each copy
            sys.modules["numpy.random"].seed()
        return channel
    _, status = os.waitpid(copy, 0)
    with contextlib.suppress(OSError):
        channel.send({"exit": os.waitstatus_to_exitcode(status)})
    os._exit(0)
