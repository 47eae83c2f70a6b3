"""Records a run of our own chain, with the inspector's page that its scene opens."""

from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.explorer.app.scene import Scene
from jumpforest.explorer.app.standalone.recording import RunRecorder
from jumpforest.explorer.session.captions import describe_run
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.history.watcher import Watcher
from jumpforest.explorer.session.snapshot import Focus
from jumpforest.explorer.tabs.chain import status
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage
from jumpforest.explorer.tabs.chain.inspector.jump import JumpPage
from jumpforest.explorer.tabs.chain.inspector.law import LawPage
from jumpforest.explorer.tabs.chain.inspector.step import StepPage


class ForestRecorder(RunRecorder[Snapshot]):
    _jump_page: JumpPage

    def __init__(self, scene: Scene, run: Run, focus: Focus) -> None:
        self._run, self._watcher = run, Watcher(run, focus)
        is_curve = len(scene.fit or input_columns(run.dataset)) == 1
        slow = {"marginals"}
        if objective_of(run.settings).uses_loss or not is_curve:
            slow.add("fit")
        page = JumpPage(lambda: None)
        page.offers_motion = False
        side: InspectorPage | None = None
        if scene.inspect == "law":
            side = LawPage(lambda _: None, lambda: None)
            self._watcher.look(checks_balance=True)
        elif scene.inspect == "step":
            side = StepPage(lambda: None, None)
        super().__init__(scene, run, scene.shown_views(run.dataset, run.settings), slow, page, side)

    def _advance(self) -> None:
        self._run.advance()

    def _snapshot(self, *, is_whole: bool) -> Snapshot:
        has_marginals = any(view.key == "marginals" for view in self._views.values())
        if is_whole and (has_marginals or not self._run.n_steps):
            self._watcher.settle()
        return self._watcher.snapshot()

    def _words(self, snapshot: Snapshot) -> tuple[str, str]:
        caption = describe_run(snapshot.dataset, snapshot.recipe, snapshot.now.number)
        return status.position(snapshot), caption

    def _draw_side(self, snapshot: Snapshot, is_whole: bool) -> None:
        if isinstance(self._side, StepPage):
            if step := self._run.driver.recall(snapshot.now.number):
                self._side.show(step, snapshot, -1)
        elif isinstance(self._side, LawPage) and is_whole:
            self._side.draw(snapshot)

    def _draw_jump(self, jump: RecordedJump, snapshot: Snapshot) -> None:
        self._jump_page.show_of(jump, self._run.driver.recall(jump.step), snapshot)
