"""A marked call while something watches it."""

from __future__ import annotations

import contextvars
import itertools
import json
import types

from agentidem import _link, _marks, _values
from agentidem._signature import Signature
from agentidem.errors import AgentIdemError, IdentityResolutionError
from agentidem.faults.injector import InjectedFaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Any, TypeAlias

    from agentidem._traffic import Traffic

    Message: TypeAlias = dict[str, Any]

# The attempt that the running code belongs to, and the marked call that it is inside.
turn: contextvars.ContextVar[dict[str, int] | None] = contextvars.ContextVar("turn", default=None)
enclosing: contextvars.ContextVar[Call | None] = contextvars.ContextVar("enclosing", default=None)

under_way: set[Call] = set()
# Set once run_traced is in use. It notes a call's beginning, and returns what notes its end.
record: Callable[[Message], Callable[[Message, bool], None] | None] | None = None

untold_write = ""  # the name of a write that was made while the target was imported

_numbers = itertools.count(1)
_END = '{"type":"end",'


def call(mark: _marks.Mark, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Make a call as the runner says."""
    this = Call(mark, args, kwargs)
    if this.channel and not this.obey():
        return _resume(this, lambda: mark.func(*args, **kwargs))
    token = enclosing.set(this)
    try:
        result = mark.func(*args, **kwargs)
    except BaseException as error:
        this.raised(error)
        raise
    finally:
        enclosing.reset(token)
    if isinstance(result, types.CoroutineType):  # as from an async function under a plain decorator
        this.returned_coroutine = True
        return _finish(this, lambda: result)
    this.returned(result)
    if this.channel:
        this.obey()
    return result


async def call_async(mark: _marks.Mark, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Make a call as the runner says. Only a call that has a fault lets other tasks run meanwhile."""
    this = Call(mark, args, kwargs)
    await this.obey_async()
    return await _finish(this, lambda: mark.func(*args, **kwargs))


async def _resume(this: Call, start: Callable[[], Awaitable[Any]]) -> Any:
    await this.hold()
    await this.obey_async()
    return await _finish(this, start)


async def _finish(this: Call, start: Callable[[], Awaitable[Any]]) -> Any:
    token = enclosing.set(this)
    try:
        result = await start()
    except BaseException as error:
        this.raised(error)
        raise
    finally:
        enclosing.reset(token)
    this.returned(result)
    await this.obey_async()
    return result


class Call:
    """One call, from its beginning to the runner's last word on it."""

    __slots__ = ("_ending", "_lane", "_record_end", "channel", "id", "mark", "parent", "returned_coroutine", "traffic")

    def __init__(self, mark: _marks.Mark, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.mark, self.parent = mark, enclosing.get()
        self.traffic: Traffic | None = None
        self.returned_coroutine = False
        self.id = f"{_link.pid}.{next(_numbers)}"
        self.channel: _link.Channel | None = None  # set while the call waits for the runner at each step
        self._lane: _link.Lane | None = None
        self._ending: Message | None = None
        message = self._describe(args, kwargs)
        self._record_end = record(message | mark.facts) if record else None
        lane = _link.lane
        if lane and lane.begin(mark.name, self.id, mark.opening + _values.text(message)[1:]):
            self._lane = lane
        elif _link.address:
            self.channel = _link.connect()
            self._send(message | mark.facts | {"version": _link.VERSION, "id": self.id, "turn": turn.get()})
        elif mark.kind == "write" and not self._record_end:
            global untold_write
            untold_write = mark.name
        under_way.add(self)

    def _describe(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Message:
        mark = self.mark
        signature = mark.signature or _prepare(mark)
        bound, written = signature.bind(args, kwargs), args
        message: Message = {"input": bound}
        if mark.in_class and signature.positional[:1] in (("self",), ("cls",)):
            bound.pop(signature.positional[0], None)
            written = args[1:]
        message["args"] = written
        if kwargs:
            message["kwargs"] = kwargs
        if mark.identity:
            message["identity"] = self._ask("identity", mark.identity, args, kwargs)
        if mark.key:
            message["key"] = self._ask("key", mark.key, args, kwargs)
        if self.parent:
            message["parent"] = self.parent.id
        return message

    def _ask(self, option: str, given: Callable[..., object], args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
        try:
            answer = given(*args, **kwargs)
            return answer if type(answer) in (str, int) or option == "applied" else _comparable(option, answer)
        except Exception as error:
            gets = "its result" if option == "applied" else "its arguments"
            problem = f"the {option}= of {self.mark.name}, which gets {gets}, raised {_values.describe(error)}"
            raise _problem(problem, AgentIdemError if option == "applied" else IdentityResolutionError) from error

    def returned(self, result: object) -> None:
        ending = {"result": result}
        if self.mark.applied:
            try:
                ending["applied"] = bool(self._ask("applied", self.mark.applied, (result,), {}))
            except AgentIdemError as error:
                self.raised(error)
                raise
        self._end(ending)

    def raised(self, error: BaseException) -> None:
        """End a call whose own error is what the caller gets, whatever the fault."""
        # What is no Exception came from outside the function, as a cancellation does, and at any point of it.
        self._end({"error": _values.describe(error), "cancelled": not isinstance(error, Exception)})
        while self.channel:
            self._next_order()

    def _end(self, ending: Message) -> None:
        self._ending = ending
        if self.returned_coroutine:
            ending["async"] = True
        if self.channel:
            self._send(ending | {"type": "end", "bystander": bool(self.traffic and self.traffic.is_of_others())})
            return
        if self._lane and self._lane is _link.lane:
            self._lane.end(self.id, _END + _values.text(ending)[1:])
        self._close()

    def _send(self, message: Message) -> None:
        assert self.channel
        if lane := _link.lane:
            message = message | {"after": lane.flush()}
        self.channel.send(message)

    def obey(self) -> bool:
        """Return when the call may go on, or raise the injected error. False means that it must wait as a coroutine."""
        while (order := self._next_order())["do"] == "wait":
            if order.get("async"):
                return False
        self._carry_out(order)
        return True

    async def obey_async(self) -> None:
        if not self.channel:
            return
        while (order := self._next_order())["do"] == "wait":
            await self.hold()
        self._carry_out(order)

    async def hold(self) -> None:
        """Let other tasks run until the next order comes."""
        assert self.channel
        try:
            await self.channel.readable()
        except BaseException as error:
            self._close(_values.describe(error))
            raise

    def _next_order(self) -> Message:
        assert self.channel
        try:
            order = self.channel.receive()
        except BaseException as error:  # a signal handler may raise too
            self._close(_values.describe(error))
            if isinstance(error, EOFError | ConnectionError):
                raise AgentIdemError(f"agentidem ended the case during {self.mark.name}") from error
            raise
        if order.get("unpause") and _link.lane:
            _link.lane.pauses.pop(self.mark.name, None)
        if order.get("services"):
            from agentidem._traffic import Traffic

            self.traffic = Traffic()
        if order["do"] not in ("wait", "run"):
            self._close(order.get("error"))
        return order

    def _carry_out(self, order: Message) -> None:
        if order["do"] == "fail":
            raise _injected(self.mark.raises, order["error"])
        if order["do"] == "abort":
            raise AgentIdemError(order["error"])

    def _close(self, failure: str | None = None) -> None:
        under_way.discard(self)
        if self.channel:
            self.channel.socket.close()
            self.channel = None
        if self._record_end:
            self._record_end(self._ending or {"error": failure}, failure is None)


def _comparable(option: str, answer: object) -> object:
    """Refuse what would look the same in every call: under such a key, each repeat would pass for a replay."""
    value = _values.plain(answer)
    if _values.is_opaque(value, in_part=option == "key"):
        raise TypeError(f"{value} cannot be compared: return text, numbers, or a tuple of them")
    return value


def _prepare(mark: _marks.Mark) -> Signature:
    mark.opening = json.dumps(mark.facts, separators=(",", ":"))[:-1] + ","
    mark.signature = Signature(mark.func)
    return mark.signature


def _injected(raises: _marks.Raises | None, text: str) -> BaseException:
    if raises is None:
        return InjectedFaultError(text)
    if isinstance(raises, BaseException):
        return raises.with_traceback(None)
    try:
        error = _make_error(raises, text)
        if not isinstance(error, BaseException):
            raise TypeError(f"{error!r} is no exception")
    except Exception as cause:
        raise _problem(f"raises= could not make an error ({cause}): give it a lambda that returns one") from cause
    return error


def _make_error(raises: Callable[..., BaseException], text: str) -> object:
    if isinstance(raises, type):
        try:
            return raises(text)
        except TypeError:
            pass
    return raises()


def _problem(text: str, kind: type[AgentIdemError] = AgentIdemError) -> AgentIdemError:
    """Return the error for a mark that is wrong. The runner is told too, since the target may swallow it."""
    if _link.address:
        channel = _link.connect()
        channel.send({"type": "problem", "version": _link.VERSION, "error": text})
        channel.receive()
        channel.socket.close()
    return kind(text)
