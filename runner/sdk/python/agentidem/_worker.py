"""The process of one case: it takes attempts from the runner until it is told to finish, or crashes."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # signal is slow to load
import atexit
import io
import json
import os
import resource
import sys
import time

from agentidem import _calls, _link, _marks, _values
from agentidem._signature import Signature
from agentidem.faults.injector import InjectedFaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import asyncio
    import mmap
    import queue
    from collections.abc import Awaitable, Callable
    from types import TracebackType
    from typing import Any, NoReturn

    from agentidem._calls import Message

# How long an async attempt that has ended waits for the marked calls that its other tasks are in.
_TASK_GRACE = 1.0


class Target:
    """The function under test."""

    def __init__(self, func: Callable[..., Any]) -> None:
        self.func = func
        self.signature = Signature(func)
        self.is_async = _marks.is_async(func)
        self._attempt = os.environ.get("AGENTIDEM_ATTEMPT")

    def start(self, request: Message) -> Any:
        """Call the function, with the delivery's input if there is one and it has a parameter for it."""
        _calls.turn.set(request["turn"])
        if (attempt := str(request["turn"]["attempt"])) != self._attempt:
            self._attempt = os.environ["AGENTIDEM_ATTEMPT"] = attempt
        if line := request.get("input"):
            sys.stdin = io.TextIOWrapper(io.BytesIO(line.encode()), encoding="utf-8")
            if self.signature.positional or self.signature.rest:
                return self.func(json.loads(line))
        return self.func()


@_marks.write(identity=str)
def _rehearsed(value: object) -> object:
    return value


def rehearse() -> None:
    """Touch the memory that any attempt will. A fork copies each page on first use, which is most of a short case."""
    kept, _link.address, _calls.record = (_link.address, _calls.record), "", None
    try:
        _returned(_rehearsed(_values.parse(_values.line({"turn": {"attempt": 1}}))))
        raise InjectedFaultError("rehearsal")
    except InjectedFaultError as error:
        _values.describe(error)
    finally:
        _link.address, _calls.record = kept


class Worker:
    def __init__(self, channel: _link.Channel, batch: mmap.mmap, target: Target) -> None:
        self.channel, self.target, self.pid = channel, target, os.getpid()
        self.lane = _link.lane = _link.Lane(channel, batch)

    def work(self) -> NoReturn:
        """Serve one case. This never returns, for the stack above it may be a copy of pytest's."""
        code = 1
        try:
            self.channel.send({"type": "ready", "pid": self.pid})
            case = self._receive()
            if case["type"] == "case":
                os.chdir(case["dir"])  # the folder is made anew for each case, under the same name
                self.lane.is_open, self.lane.pauses = case["pauses"] is not None, case["pauses"] or {}
                self._serve(case["overlaps"])
                _wind_down()
                self.lane.lock.acquire()  # for good, so that no daemon thread has the last word
                self.lane.flush(None if _had_children() else {"type": "finished"})
            code = 0
        except (EOFError, ConnectionError):
            pass  # the runner has gone
        except BaseException as error:  # as from a signal handler, between attempts
            code = _raised(error)["exit_code"]
        finally:
            flush()
            os._exit(code)

    def _receive(self) -> Message:
        """Return the next request, passing over what was meant for a worker that died."""
        while True:
            try:
                request = self.channel.receive()
            except ValueError:
                continue
            if request.get("pid") == self.pid:
                if request.get("beside"):
                    self.lane.is_open = False  # only a call that waits says which attempt made it
                return request

    def _serve(self, overlaps: bool) -> None:
        if self.target.is_async:
            import asyncio

            asyncio.run(self._serve_async())
            return
        receive = self._receive_in_thread().get if overlaps else self._receive
        while (request := receive())["type"] == "attempt":
            self._attempt(request)

    def _receive_in_thread(self) -> queue.SimpleQueue[Message]:
        """Give an attempt that overlaps another a thread. The rest are left to the main one, which gets signals."""
        import queue
        import threading

        requests: queue.SimpleQueue[Message] = queue.SimpleQueue()

        def dispatch() -> None:
            try:
                while (request := self._receive())["type"] == "attempt":
                    if request["beside"]:
                        threading.Thread(target=self._attempt, args=(request,), daemon=False).start()
                    else:
                        requests.put(request)
            finally:
                requests.put({"type": "finish"})

        threading.Thread(target=dispatch, daemon=True).start()
        return requests

    def _attempt(self, request: Message) -> None:
        try:
            result = self.target.start(request)
            if hasattr(type(result), "__await__"):
                import asyncio

                result = asyncio.run(_settled(result))
            ending = _returned(result)
        except BaseException as error:
            ending = _raised(error)
        self._report(request, ending)

    async def _serve_async(self) -> None:
        """Run every attempt on one loop, to which the target's locks and clients are bound."""
        import asyncio

        attempts: list[asyncio.Task[None]] = []
        while True:
            await self.channel.readable()
            if (request := self._receive())["type"] != "attempt":
                return
            attempts.append(asyncio.create_task(self._attempt_async(request)))

    async def _attempt_async(self, request: Message) -> None:
        try:
            ending = _returned(await _settled(self.target.start(request), alone=not request["beside"]))
        except BaseException as error:
            ending = _raised(error)
        self._report(request, ending)

    def _report(self, request: Message, ending: Message) -> None:
        flush()
        if os.getpid() != self.pid:  # the target forked, and its child has come back from the function
            os._exit(ending["exit_code"])
        self.lane.flush(ending | {"type": "ended", "turn": request["turn"]})


async def _settled(awaitable: Awaitable[Any], alone: bool = True) -> Any:
    """When one call of a gather fails, the others go on, and their effects count."""
    import asyncio

    try:
        return await awaitable
    finally:
        await asyncio.sleep(0)
        limit = time.monotonic() + _TASK_GRACE
        while alone and _calls.under_way and time.monotonic() < limit:
            await asyncio.sleep(0.001)


def _returned(result: object) -> Message:
    if hasattr(type(result), "__anext__") or hasattr(result, "gi_frame"):
        raise TypeError("the target is a generator, so calling it runs nothing: test a function that iterates over it")
    return {"exit_code": 0, "result": result}


def _raised(error: BaseException) -> Message:
    code = 1
    if isinstance(error, SystemExit):
        if error.code is None or error.code == 0:
            return {"exit_code": 0}
        if isinstance(error.code, int):
            code = int(error.code)  # it may be True
    return {"exit_code": code, "exception": show(error)}


def show(error: BaseException) -> Message:
    """Print an error as Python would, and return it as a trace holds it."""
    if isinstance(error, InjectedFaultError | SystemExit):
        os.write(2, (_values.describe(error) + "\n").encode(errors="replace"))
    else:
        sys.__excepthook__(type(error), error, _drop_own_frames(error))
    return {"error_type": type(error).__name__, "message": _values.message_of(error)}


def _drop_own_frames(error: BaseException) -> TracebackType | None:
    kept, frame = [], error.__traceback__
    while frame:
        if frame.tb_frame.f_globals.get("__package__") not in ("agentidem", "importlib"):
            kept.append(frame)
        frame = frame.tb_next
    for each in reversed(kept):
        each.tb_next, frame = frame, each
    error.__traceback__ = frame
    return frame


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (AttributeError, OSError, ValueError):
            pass  # the target closed or replaced it


def _wind_down() -> None:
    """Do what Python does at exit, so that the writes of threads and exit handlers are seen."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    flush()


def _had_children() -> bool:
    """Report whether the runner must look for processes that are left, which takes longer than a short case does."""
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt > 0
        return reaped or _signal.getsignal(_signal.SIGCHLD) == _signal.SIG_IGN
    return True
