"""Waiting for a change without polling."""

from threading import Condition


class News:
    """Counts changes. Note `edition` before reading what may change, and then wait for a later one."""

    def __init__(self) -> None:
        self.edition = 0
        self._condition = Condition()

    def announce(self) -> None:
        with self._condition:
            self.edition += 1
            self._condition.notify_all()

    def wait(self, edition: int, timeout: float) -> bool:
        """Whether there has been a change since `edition`."""
        with self._condition:
            return self._condition.wait_for(lambda: self.edition != edition, timeout)
