"""Calls in both directions between the agent and one of its processes, over a pair of pipes."""

import pickle
import queue
import threading
import traceback
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import IO, Any, NamedTuple

from models.errors import UserError


class Gone(Exception):
    """The other end went away without an answer."""


class _Call(NamedTuple):
    number: int | None  # none if no answer is wanted
    method: str
    arguments: tuple[Any, ...]


class _Answer(NamedTuple):
    number: int
    result: Any
    error: Exception | None


class Link:
    """Has the other end call methods of `served`. Sending never blocks, so a frozen process holds up no other."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], served: object) -> None:
        self._incoming, self._outgoing, self._served = incoming, outgoing, served
        self._unsent: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._numbers = count()
        self._lock = threading.Lock()
        self._awaited: dict[int, Future[Any]] = {}
        self._gone = False
        self._sender = threading.Thread(target=self._send_all, name="link", daemon=True)
        self._sender.start()

    def call(self, method: str, *arguments: Any) -> Future[Any]:
        """The method runs on a thread of its own, so it may wait."""
        answer: Future[Any] = Future()
        with self._lock:
            if self._gone:
                answer.set_exception(Gone())
                return answer
            self._awaited[number := next(self._numbers)] = answer
        self._send(_Call(number, method, arguments))
        return answer

    def tell(self, method: str, *arguments: Any) -> None:
        """Such methods run in the order in which they are told, and must not wait."""
        self._send(_Call(None, method, arguments))

    def listen(self) -> None:
        """Until the other end goes."""
        try:
            with self._incoming:
                while message := self._receive():
                    self._handle(message)
        finally:
            with self._lock:
                self._gone = True
            self._unsent.put(b"")
            for answer in self._awaited.values():
                answer.set_exception(Gone())

    def close(self, timeout: float) -> None:
        """Give what is unsent this long to go."""
        self._unsent.put(b"")
        self._sender.join(timeout)

    def _receive(self) -> _Call | _Answer | None:
        try:
            return pickle.load(self._incoming)
        except (EOFError, pickle.UnpicklingError):  # the latter if it died within a message
            return None

    def _handle(self, message: _Call | _Answer) -> None:
        if isinstance(message, _Answer) and message.error:
            self._awaited.pop(message.number).set_exception(message.error)
        elif isinstance(message, _Answer):
            self._awaited.pop(message.number).set_result(message.result)
        elif message.number is None:
            getattr(self._served, message.method)(*message.arguments)
        else:
            threading.Thread(target=self._answer, args=message, name=message.method, daemon=True).start()

    def _answer(self, number: int, method: str, arguments: tuple[Any, ...]) -> None:
        try:
            self._send(_Answer(number, getattr(self._served, method)(*arguments), None))
        except Exception as error:
            self._send(_Answer(number, None, portable(error)))

    def _send(self, message: _Call | _Answer) -> None:
        self._unsent.put(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def _send_all(self) -> None:
        with suppress(OSError), self._outgoing:  # `listen` finds that the other end is gone
            while message := self._unsent.get():
                self._outgoing.write(message)
                self._outgoing.flush()


def portable(error: BaseException) -> Exception:
    """A traceback cannot be pickled, and nor can every error."""
    if isinstance(error, UserError):
        return UserError(str(error))
    return RuntimeError("in another of the agent's processes:\n" + "".join(traceback.format_exception(error)).rstrip())
