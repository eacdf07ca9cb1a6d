"""How a process reaches the runner."""

from __future__ import annotations

import _socket  # socket takes several milliseconds more to load
import _thread
import os
from time import CLOCK_REALTIME, clock_gettime_ns  # tests that freeze time leave this clock alone

from agentidem import _values
from agentidem._marks import SOCKET_VARIABLE
from agentidem.errors import AgentIdemError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import mmap
    from typing import Any

VERSION = 1
_COUNT_SIZE = 8


class Channel:
    """A socket that carries lines of JSON."""

    def __init__(self, socket: _socket.socket) -> None:
        socket.setblocking(True)  # whatever default timeout the target has set
        self.socket = socket
        self._unread = b""

    def send(self, message: dict[str, Any]) -> None:
        self.socket.sendall(_values.line(message))

    def has_line(self) -> bool:
        """Report whether the next line has been read from the socket already."""
        return b"\n" in self._unread

    def receive_line(self) -> bytes:
        """Return the next line, or raise EOFError."""
        chunks = [self._unread]
        while b"\n" not in chunks[-1]:
            chunks.append(self.socket.recv(1 << 14))
            if not chunks[-1]:
                raise EOFError
        text, _, self._unread = b"".join(chunks).partition(b"\n")
        return text

    def receive(self) -> dict[str, Any]:
        return _values.parse(self.receive_line())

    async def readable(self) -> None:
        """Let the event loop run until there is something to receive."""
        import asyncio

        if self.has_line():
            return
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # under another library, such as Trio, the caller has to block
            return
        ready = asyncio.Event()
        loop.add_reader(self.socket.fileno(), ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(self.socket.fileno())


class Lane:
    """The link on which a function target's own process tells of calls without waiting for an answer.

    Messages go in batches. Until then they are kept in a mapped file, where the runner finds them after any crash.
    The file holds the number of messages that came before the batch, the batch, and zeros.
    """

    def __init__(self, channel: Channel, batch: mmap.mmap) -> None:
        self.channel, self._batch = channel, batch
        self.is_open = False
        self.pauses: dict[str, int] = {}  # for each name with a fault to come, how many more calls need not wait
        self._count = 0
        self.lock = _thread.RLock()  # a signal handler may make a call
        batch.seek(_COUNT_SIZE)

    def begin(self, name: str, call: str, message: str) -> bool:
        """Tell of a call, unless it has to wait for the runner."""
        with self.lock:
            free = self.pauses.get(name)
            if free == 0 or not self.is_open:
                return False
            if free:
                self.pauses[name] = free - 1
            self._add(call, message)
            return True

    def end(self, call: str, message: str) -> None:
        with self.lock:
            self._add(call, message)

    def _add(self, call: str, message: str) -> None:
        line = f"{call} {clock_gettime_ns(CLOCK_REALTIME)} {message}\n".encode()
        try:
            self._batch.write(line)
            self._count += 1
        except ValueError:  # it does not fit
            self._send_batch(line, 1)

    def _send_batch(self, last: bytes, counts_as: int) -> None:
        end = self._batch.tell()
        self.channel.socket.sendall(self._batch[_COUNT_SIZE:end] + last)
        self._count += counts_as
        self._batch[_COUNT_SIZE:end] = bytes(end - _COUNT_SIZE)
        self._batch.seek(0)
        self._batch.write(self._count.to_bytes(_COUNT_SIZE, "little"))

    def flush(self, then: dict[str, Any] | None = None) -> int:
        """Send the batch, and perhaps a message that is about no call. Return how many have been about calls."""
        with self.lock:
            if then or self._batch.tell() > _COUNT_SIZE:
                self._send_batch(_values.line(then) if then else b"", 0)
            return self._count


address = os.environ.get(SOCKET_VARIABLE, "")
lane: Lane | None = None
pid = str(os.getpid())


def connect() -> Channel:
    """Open the connection for one call."""
    socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    channel = Channel(socket)
    try:
        socket.connect(address)
    except OSError as error:
        socket.close()
        raise AgentIdemError(f"cannot reach agentidem at {address}: outside a test, unset {SOCKET_VARIABLE}") from error
    return channel


def _leave_lane() -> None:
    """Keep a process that the target forks off its parent's link."""
    global lane, pid
    pid = str(os.getpid())
    if lane:
        lane.channel.socket.close()
        lane = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_lane)
