"""The runner cancels a job with SIGINT, then SIGTERM, and kills it ten seconds after the first."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# asyncio cancels its tasks in good order only while SIGINT has Python's own handler.
_HANDLERS = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: lambda *_: signal.raise_signal(signal.SIGINT),
}


@contextmanager
def cancellable(stop: Callable[[], None]) -> Iterator[None]:
    """Either signal unwinds as a KeyboardInterrupt, and calls `stop` for work that would hold that up."""
    heard, told = socket.socketpair()
    told.setblocking(False)

    def listen() -> None:
        with heard:
            while number := heard.recv(1):
                if ord(number) in _HANDLERS:
                    stop()

    threading.Thread(target=listen, daemon=True).start()
    with told, ExitStack() as restore:
        restore.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(told.fileno()))
        for number, handler in _HANDLERS.items():
            restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
