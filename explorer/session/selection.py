"""Selects the features of a project's table, on a thread of its own."""

from contextlib import suppress

from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.results.select import prepare, run_selection
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.explorer.session.compiling import wait_for_kernels
from jumpforest.explorer.session.project import Project, SelectionTask
from jumpforest.explorer.session.worker import CancelledError, Worker


class SelectionWorker(Worker):
    """Runs one selection at a time. A project keeps its result until another is finished."""

    def __init__(self, plugins: Plugins) -> None:
        self._plugins = plugins
        self.project: Project | None = None
        """That of the latest selection, to which `error` belongs."""
        super().__init__("selection")

    def is_running(self, project: Project) -> bool:
        return bool(project.task and project.task.is_wanted)

    def start(self, project: Project, request: Request, n_jobs: int = 1) -> None:
        self.cancel()
        self.project = project
        project.task = task = SelectionTask(request, project.unfinished(request))

        def follow(state: SelectionState) -> None:
            task.state = state
            if not task.is_wanted:
                raise CancelledError

        def job() -> None:
            try:
                ordered, fresh = prepare(project.dataset, request)
                with suppress(CancelledError):
                    follow(state := task.state or fresh)
                    wait_for_kernels(lambda: follow(state))
                    result = run_selection(ordered, state, follow, n_jobs, self._plugins)
                    _ = result.leading_effects  # Here, so that the page does not wait for them.
                    project.result, task.state = result, None
            finally:
                task.is_wanted = False

        self.submit(job)

    def cancel(self) -> None:
        if self.project and self.project.task:
            self.project.task.is_wanted = False

    def close(self) -> None:
        self.cancel()
        super().close()
