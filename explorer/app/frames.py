"""Draws frames no faster than the browser shows them, or the server can afford."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, ClassVar

import panel as pn
from bokeh.models import CustomJS, Spacer

from jumpforest.explorer.widgets.components import asset
from jumpforest.explorer.widgets.record import recording

_SHORTEST_FRAME = 1 / 36
_MOST_UNANSWERED = 2
_SERVER_SHARE = 0.5
_NUDGE_WHILE_UNANSWERED = 0.25
_NUDGE_AT_REST = 1.0


class FrameClock:
    """Each frame carries a number, which the browser echoes once it has painted it.

    Without this back-pressure a slow browser queues frames, and Pause takes many seconds to show.
    """

    _next_free: ClassVar[float] = 0.0
    """When the server, which all tabs share, may next draw."""
    _waiting: ClassVar[deque["FrameClock"]] = deque()

    def __init__(self) -> None:
        self._echo = Spacer(tags=[0], visible=False, name="frames painted")
        self.model = Spacer(tags=[0], visible=False, name="frames sent")
        self.model.js_on_change("tags", CustomJS(args={"echo": self._echo}, code=asset("frame.js")))
        self._sent, self._last_start, self._last_nudge = 0, 0.0, 0.0

    def has_turn(self, *, urgent: bool) -> bool:
        """Whether this tab may draw now. It queues for that, unless the frame is urgent."""
        now, waiting = time.perf_counter(), FrameClock._waiting
        if self._sent - self._echo.tags[0] >= _MOST_UNANSWERED + urgent:
            self.leave()
            return False
        if urgent or now - self._last_start < _SHORTEST_FRAME:
            return urgent
        if self not in waiting:
            waiting.append(self)
        return waiting[0] is self and now >= FrameClock._next_free

    def draw(self, paint: Callable[[], Any], *, urgent: bool) -> None:
        """Call `paint` if it is this tab's turn."""
        if not self.has_turn(urgent=urgent):
            return
        start, used = time.perf_counter(), time.thread_time()
        self.leave()
        self._last_start = start
        with pn.io.hold(), recording() as record:
            try:
                paint()
            finally:
                self._sent += 1
                self.model.tags = [self._sent, record.as_json()]
        # Its own time: that which it spends waiting for the GIL is the chains' share already.
        FrameClock._next_free = start + (time.thread_time() - used) / _SERVER_SHARE

    def nudge(self) -> None:
        """Send an empty message. Panel can leave a message queued until the next one is written."""
        now = time.perf_counter()
        is_unanswered = self._sent > self._echo.tags[0]
        if not is_unanswered and self in FrameClock._waiting:
            return  # The next frame will do, and a busy server is spared a message.
        silence = now - max(self._last_start, self._last_nudge)
        if silence > (_NUDGE_WHILE_UNANSWERED if is_unanswered else _NUDGE_AT_REST):
            self._last_nudge = now
            with pn.io.hold():
                self.model.tags = [self._sent, "[]", now]

    def leave(self) -> None:
        """Give up this tab's place in the queue."""
        if self in FrameClock._waiting:
            FrameClock._waiting.remove(self)
