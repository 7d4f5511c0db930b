"""How a run tells whoever started it what it is doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class Progress:
    """Passes messages on, and shows no bars."""

    def __init__(self, say: Callable[[str], None] = lambda message: None) -> None:
        self.say = say
        self.warnings: list[str] = []

    def for_next_run(self) -> "Progress":
        """Without this run's warnings."""
        return Progress(self.say)

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        self.say(message)

    @contextmanager
    def track(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Gives a function to call with each amount of work done."""
        yield lambda amount: None


@dataclass(eq=False)
class Task:
    label: str
    total: int
    done: int = 0


class TaskBoard(Progress):
    """Keeps the tasks under way, for another thread to show."""

    def __init__(self, say: Callable[[str], None], tasks: list[Task] | None = None) -> None:
        super().__init__(say)
        self.tasks = [] if tasks is None else tasks

    def for_next_run(self) -> "TaskBoard":
        return TaskBoard(self.say, self.tasks)

    @contextmanager
    def track(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        def advance(amount: int) -> None:
            task.done += amount

        self.tasks.append(task := Task(label, total))
        try:
            yield advance
        finally:
            self.tasks.remove(task)
