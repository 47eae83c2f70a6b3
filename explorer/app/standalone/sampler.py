"""Records the run of any sampler."""

from dataclasses import replace

from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.samplers.live import LiveRun
from jumpforest.explorer.app.scene import Scene
from jumpforest.explorer.app.standalone.recording import RunRecorder
from jumpforest.explorer.session.samplers.project import SamplerProject
from jumpforest.explorer.session.samplers.snapshot import SamplerSnapshot
from jumpforest.explorer.session.snapshot import Focus
from jumpforest.explorer.tabs.sampler import words
from jumpforest.explorer.tabs.sampler.inspector import ProposalPage
from jumpforest.explorer.views.catalogue import SAMPLERS_VIEWS, drawable


class SamplerRecorder(RunRecorder[SamplerSnapshot]):
    """The run has taken all its steps, so that its moves are known."""

    def __init__(self, scene: Scene, run: LiveRun) -> None:
        self._project = SamplerProject("", "", run)
        run.cursor.seek(run.furthest)
        end = self._project.snapshot(Focus())
        keys = drawable(scene.views, end) or drawable(SAMPLERS_VIEWS, end)
        super().__init__(scene, run.cursor, keys, set(), ProposalPage(), None)

    def _advance(self) -> None:
        self._project.run.advance()

    def _snapshot(self, *, is_whole: bool) -> SamplerSnapshot:
        return self._project.snapshot(Focus())

    def _words(self, snapshot: SamplerSnapshot) -> tuple[str, str]:
        return words.position(snapshot), words.caption(snapshot)

    def _draw_jump(self, jump: RecordedJump, snapshot: SamplerSnapshot) -> None:
        recalled = self._project.recall(jump.number)
        self._jump_page.draw(replace(snapshot, focus=Focus(inspected=jump), recalled=recalled))
