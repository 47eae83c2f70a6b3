"""One browser tab's page. It shows a workspace, and holds none of the user's work itself."""

import time
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import parse_qs, urlencode

import panel as pn
import panel_material_ui as pmui
from bokeh.document import Document
from bokeh.themes import Theme as BokehTheme

from jumpforest.explorer.app import status
from jumpforest.explorer.app.browser import LEAVING_COOKIE, BrowserLink, Notices, visitor_cookie
from jumpforest.explorer.app.data_picker import DataPicker
from jumpforest.explorer.app.frames import FrameClock
from jumpforest.explorer.app.lessons import LessonStrip
from jumpforest.explorer.app.navigation import Navigator
from jumpforest.explorer.app.scene import Scene
from jumpforest.explorer.app.shell import (
    HEADER_MENU,
    HEADER_TABS,
    make_page,
    page_colours,
    page_style,
)
from jumpforest.explorer.app.standalone.page import page_of_run
from jumpforest.explorer.app.ticks import Ticker
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.playback import Frame, Playback
from jumpforest.explorer.session.store import WorkspaceStore
from jumpforest.explorer.tabs.base import (
    DIAGNOSTICS,
    SAMPLER_TITLES,
    TITLES,
    AppContext,
    Tab,
    build_tab,
)
from jumpforest.explorer.tabs.chain.playing import PageActions, PlayingTab
from jumpforest.explorer.tabs.chain.tab import ChainTab
from jumpforest.explorer.tabs.sampler.chain import SamplerTab
from jumpforest.explorer.views.any_run.fit import FitChoice
from jumpforest.explorer.views.catalogue import PAPERS_VIEWS, SAMPLERS_VIEWS, drawable
from jumpforest.explorer.widgets.form import Field, Form
from jumpforest.explorer.widgets.style import Theme

# The notices, the heartbeat and a moving chain's address go out together, this often.
_REPORT_SECONDS = 0.4
_BUSY_SECONDS, _TICK_SECONDS, _IDLE_SECONDS = 0.006, 0.015, 0.03
_LARGE_TYPE = 1.3
_LINKED_PAGES = "law", "why", "check", "help"
"""The inspector's pages that need no subject, and so stay in the address."""

_DEFAULT_STORE = WorkspaceStore()


class Explorer:
    """`visitor` is the secret in the browser's cookie, if it has one yet."""

    def __init__(
        self, store: WorkspaceStore, query: str = "", visitor: str = "", *, is_reload: bool = False
    ) -> None:
        work = parse_qs(query).get("work", [""])[-1]
        self._store, self._lease = store, store.claim(self, visitor, work, is_reload=is_reload)
        self.workspace = self._lease.workspace
        self.navigator = navigator = Navigator(self._lease, self._show_scene)
        self.clock = FrameClock()
        self._theme = Theme()
        self._reported = self._ticked = 0.0
        self._ticker: Ticker | None = None
        self._followed: object = None
        self._pending: Scene | None = None
        """A scene whose tree or inspector waits for its replay to end."""
        self._tab_key, self._room_for = "chain", (False, False)
        self._titles: dict[str, str] = {}
        self._shows_sampler: bool | None = None
        self.tabs: dict[str, Tab] = {}
        self._strip = LessonStrip(navigator.try_lesson, navigator.open_lesson, self._end_lesson)
        firsts = {name: lesson for name, lesson in navigator.lessons.items() if not lesson.previous}
        titles = {lesson.heading: name for name, lesson in firsts.items()}
        menu = pmui.MenuButton(label="Lessons", items=[{"label": t} for t in titles], **HEADER_MENU)
        menu.on_click(lambda item: navigator.open_lesson(titles[item["label"]]) if item else None)
        self.picker = DataPicker(self.workspace, navigator)
        self._switch = pmui.RadioButtonGroup(
            options={"Chain": "chain"}, value="chain", **HEADER_TABS
        )
        self._subtabs = Form(lambda _, key: self.show_tab(key), visible=False)
        self.notices = Notices()
        self.link = BrowserLink(self._press, width=0, height=0, margin=0)
        room = {"flex": "1 1 0", "min-width": "0", "min-height": "0"}
        self._stage = pn.Column(sizing_mode="stretch_both", styles=room)
        self._controls = pn.Column(sizing_mode="stretch_width")
        self._transport = pn.Row(align="center")
        self._side = pn.Column(sizing_mode="stretch_both")
        self._lesson_and_stage = pn.Column(
            self._strip.layout,
            self._stage,
            sizing_mode="stretch_both",
            stylesheets=[".scroll-button { display: none }"],  # Unseen, it takes room in a row.
        )
        main = [self._lesson_and_stage, self.notices, self.link, self.clock.model]
        self.page = make_page(
            header=[self._transport, pn.HSpacer(), self._switch, menu],
            sidebar=[self.picker.layout, self._subtabs, self._controls],
            main=[pn.Column(*main, sizing_mode="stretch_both", margin=(8, 8, 0, 8))],
            contextbar=[self._side],
        )
        self._switch.param.watch(self._switched, "value")
        self.link.param.watch(self._recognise, "visitor")
        self.page.param.watch(lambda _: self._restyle(), "dark_theme")
        if self.player.frame:
            self.player.focus(selected=None)  # The inspector that showed it went with its page.
        navigator.start(query)
        self.picker.await_first(navigator.scene)
        self._restyle()

    @property
    def player(self) -> Playback[Any, Any]:
        return self.workspace.playback

    def attach(self, document: Document) -> None:
        """Start drawing into a served document, and let the workspace go when it is destroyed."""
        # Naming these in the theme stops the page from restyling them behind our back.
        document.theme = BokehTheme(
            json={"attrs": {name: {} for name in ("Axis", "Grid", "Legend", "Plot", "Title")}}
        )
        document.template_variables["material_bundle"] = self.page._render_esm(server=True)
        document.config.update(reconnect_session=False, notify_connection_status=False)
        self._ticker = Ticker(
            document,
            prepare=self._prepare,
            patience=self._patience,
            tick=self.tick,
            close=self.close,
        )
        document.on_session_destroyed(lambda _: self.close())

    def show_tab(self, key: str) -> None:
        is_offered = key in self._titles or (key in DIAGNOSTICS and not self._shows_sampler)
        if (key := key if is_offered else "chain") != self._tab_key:
            self._switch_to(key)

    def tick(self) -> None:
        """Bring the page up to date with the workspace."""
        if self._lease.page is not self:
            self.link.heartbeat = -1
            self.close()
            return
        self._ticked = time.monotonic()
        self.clock.nudge()
        self.picker.poll()
        if self._shows_sampler != self.workspace.shows_sampler:
            self._show_scene(self.navigator.scene)
        if frame := self.player.frame:
            self._offer_tabs()
            if self._tab.is_stale(frame.snapshot):
                is_answer = self._tab is self._chain and self._chain.is_answer()
                self.clock.draw(partial(self._draw, frame), urgent=is_answer)
            else:
                self.clock.leave()
                self._follow(frame)
        if time.monotonic() - self._reported > _REPORT_SECONDS:
            self.report()

    def report(self) -> None:
        self._reported = time.monotonic()
        lines = status.general_notices(self.workspace, self.navigator.problems)
        if self.navigator.scene.present:  # The sidebar, which names the data, is hidden.
            lines.append(
                ["note", f"{self.link.caption.partition(';')[0]}. Esc leaves the presentation."]
            )
        with pn.io.hold():
            self.notices.show(lines + self._tab.notices())
            self.link.heartbeat += 1
            self.link.is_unsaved = self.workspace.is_unsaved
            if frame := self.player.frame:
                self._follow(frame, always=True)

    def close(self) -> None:
        if self._ticker:
            self._ticker.stop()
        self.clock.leave()
        self.picker.close()
        for tab in self.tabs.values():
            tab.close()
        self._store.release(self._lease, self)

    def _draw(self, frame: Frame[Any, Any]) -> None:
        self._tab.draw(frame.snapshot)
        # A report that is nearly due goes with this frame, and so saves a message.
        if frame.moving and time.monotonic() - self._reported > 0.8 * _REPORT_SECONDS:
            self.report()

    def _prepare(self) -> None:
        if self._tab is self._chain and (frame := self.player.frame):
            self._arrange()
            self._chain.prepare(frame)

    def _patience(self) -> float:
        """Only the Chain tab can tell whether it is stale without touching its models."""
        player, chain = self.player, self._chain
        is_changing = self._shows_sampler != self.workspace.shows_sampler
        if self._tab is not chain or self.picker.has_dialog or is_changing:
            return self._ticked + _TICK_SECONDS - time.monotonic()
        if not (frame := player.frame):
            return _TICK_SECONDS
        if frame.n_commands < player.n_submitted and not chain.is_answer():
            return _BUSY_SECONDS / 2  # The answer is on its way, and another frame would delay it.
        if chain.is_stale(frame.snapshot):
            return 0 if self.clock.has_turn(urgent=chain.is_answer()) else _BUSY_SECONDS
        return _BUSY_SECONDS if frame.moving else _IDLE_SECONDS

    def _follow(self, frame: Frame[Any, Any], *, always: bool = False) -> None:
        """Make the widgets and the address say what the run is."""
        snapshot, navigator = frame.snapshot, self.navigator
        state = frame.n_commands, snapshot.record.changes, frame.moving
        # Until the run has caught up with the widgets, following it would snap them back.
        is_behind = frame.n_commands < self.player.n_submitted
        if is_behind or self._shows_sampler != self.workspace.shows_sampler:
            return
        if state == self._followed and not always:
            return
        self._note_view()
        with pn.io.hold():
            if state != self._followed:
                self._followed = state
                self._chain.follow(snapshot)
            self.picker.show(frame)
            self.link.param.update(
                query=navigator.address(frame),
                title=f"{snapshot.title} · jumpforest",
                caption=self._tab.caption(snapshot),
            )
            self._arrange()
            if (scene := self._pending) and not frame.moving:
                self._pending = None
                self._chain.point_at(snapshot, scene.tree, scene.inspect)

    def _arrange(self) -> None:
        """Give the lesson, the views, the controls and the sidebar the room that the scene says."""
        scene = self.navigator.scene
        self._strip.show(self.navigator.lessons.get(scene.lesson))
        is_introduced = not (scene.views or scene.lesson or scene.present or self._shows_sampler)
        views = self._views_of(scene)
        self._chain.arrange(views, scene.controls, scene.fit_options, is_introduced=is_introduced)
        if self._room_for != (room_for := (bool(scene.controls), self.link.is_narrow)):
            self._room_for = room_for
            self._make_room(bool(self._chain.inspector.showing))

    def _choose_views(self, keys: tuple[str, ...]) -> None:
        usual = self._views_of(replace(self.navigator.scene, views=()))
        self._note_view(views=() if set(keys) == set(usual) else keys)
        self._arrange()

    def _choose_fit(self, options: FitChoice) -> None:
        self.navigator.scene = self.navigator.scene.with_fit(options)
        self._arrange()

    def _views_of(self, scene: Scene) -> tuple[str, ...]:
        frame = self.player.frame
        if self._shows_sampler:
            chosen = drawable(scene.views, frame.snapshot) if frame else ()
            return chosen or (drawable(SAMPLERS_VIEWS, frame.snapshot) if frame else SAMPLERS_VIEWS)
        if frame:
            snapshot = frame.snapshot
            usual = replace(scene, views=()).shown_views(snapshot.dataset, snapshot.settings)
            return drawable(scene.views, snapshot) or drawable(usual, snapshot)
        return scene.views or PAPERS_VIEWS

    def _standalone_page(self, worker: Background[bytes]) -> bytes:
        def report(progress: str) -> None:
            worker.progress = progress
            worker.interrupt()

        assert self.player.frame
        scene = self.navigator.scene
        lesson = self.navigator.lessons.get(scene.lesson)
        return page_of_run(self.player.frame.snapshot, scene, lesson, report).encode()

    def _note_view(self, **parts: Any) -> None:
        """Put into the scene what the user has set on the page itself."""
        self.navigator.scene = replace(
            self.navigator.scene,
            tab=self._tab_key,
            speed=self.player.speed,
            inspect=showing if (showing := self._chain.inspector.showing) in _LINKED_PAGES else "",
            theme="dark" if self.page.dark_theme else "",
            **parts,
        )

    def _mount(self) -> None:
        """Our own chain and other samplers have different tabs, so these are made anew."""
        workspace = self.workspace
        for tab in self.tabs.values():
            tab.close()
        actions = PageActions(
            self._make_room,
            partial(self._press, "p"),
            self._go_on,
            self._choose_views,
            self._choose_fit,
            workspace.edit_point,
            self._standalone_page,
            workspace.run_again,
        )
        self._shows_sampler, self._followed, self._tab_key = workspace.shows_sampler, None, "chain"
        self._chain: PlayingTab = (
            SamplerTab(workspace.samplers, actions)
            if self._shows_sampler
            else ChainTab(workspace.player, actions)
        )
        self._tab: Tab = self._chain
        self.tabs, chain = {"chain": self._chain}, self._chain
        chain.restyle(self._theme)
        with pn.io.hold():
            self._stage.objects, self._controls.objects = [chain.layout], [chain.controls]
            self._transport.objects = [chain.transport.layout]
            self._side.objects, self._subtabs.visible = [chain.inspector.layout], False
            self._switch.value = "chain"
            self._offer_tabs()

    def _offer_tabs(self) -> None:
        """A run with no code cannot be checked."""
        titles = dict(SAMPLER_TITLES if self._shows_sampler else TITLES)
        frame = self.workspace.samplers.frame
        is_loaded = frame and frame.n_commands == self.workspace.samplers.n_submitted
        if self._shows_sampler and frame and not frame.project.run.has_code:
            if not is_loaded:
                return
            del titles["check"]
        if titles != self._titles:
            self._titles = titles
            self.show_tab(self._tab_key)
            self._switch.options = {title: key for key, title in titles.items()}

    def _go_on(self, way: str) -> None:
        if way == "analyse":
            self.show_tab("results")
        else:
            self.navigator.open_lesson(way)

    def _show_scene(self, scene: Scene) -> None:
        if self._shows_sampler != self.workspace.shows_sampler:
            self._mount()
        self._chain.transport.set_speed(scene.speed)
        self.show_tab(scene.tab)
        is_linked = (
            scene.inspect in _LINKED_PAGES and scene.inspect in self._chain.inspector.builders
        )
        self._chain.inspector.open(scene.inspect if is_linked else "")
        self._pending = scene if scene.tree or scene.inspect in ("step", "jump") else None
        self._arrange()
        self._make_room(is_linked or scene.inspect in ("step", "jump"))
        self.page.dark_theme = scene.theme == "dark"

    def _end_lesson(self) -> None:
        self.navigator.end_lesson()
        self._arrange()

    def _recognise(self, event: Any) -> None:
        self._lease.visitor = event.new

    def _make_room(self, inspecting: bool) -> None:
        """The inspector takes the sidebar's room, and so do a presentation and chosen controls."""
        scene = self.navigator.scene
        has_bar = bool(scene.controls) and self._tab_key == "chain"
        sidebar_open = not (inspecting or scene.present or has_bar or self.link.is_narrow)
        self.page.param.update(contextbar_open=inspecting, sidebar_open=sidebar_open)
        # Screens are wide, so a lesson's words take the sidebar's place, and not the views' height.
        is_beside = not (sidebar_open or inspecting or self.link.is_narrow)
        self._lesson_and_stage.styles = {
            "flex-direction": "row" if is_beside else "column",
            "min-height": "0",
        }
        self._strip.place(is_beside=is_beside)

    def _switched(self, event: Any) -> None:
        if not (event.new == "diagnostics" and self._tab_key in DIAGNOSTICS):
            self.show_tab(event.new)

    def _switch_to(self, key: str) -> None:
        self._tab.pause()
        self._tab_key = key
        self._chain.inspector.open("")
        with pn.io.hold():
            if key not in self.tabs:
                self.tabs[key] = tab = build_tab(key, AppContext(self.workspace, self.show_tab))
                tab.restyle(self._theme)
                self._stage.append(tab.layout)
                self._controls.append(tab.controls)
            self._tab = self.tabs[key]
            for tab in self.tabs.values():
                tab.layout.visible = tab.controls.visible = tab is self._tab
            self._chain.transport.layout.visible = key == "chain"
            self._switch.value = "diagnostics" if key in DIAGNOSTICS else key
            options = [(title, name) for name, title in DIAGNOSTICS.items()]
            self._subtabs.show({"": [Field("subtab", "choice", "Diagnostics", key, options)]})
            self._subtabs.visible = key in DIAGNOSTICS and not self._shows_sampler
            self._make_room(False)

    def _press(self, key: str) -> None:
        if self.picker.has_dialog or self._lease.page is not self:
            return
        if key == "escape" and self._chain.inspector.showing:
            self._chain.inspector.open("")
        elif key in ("p", "escape"):
            self._note_view(present=key == "p" and not self.navigator.scene.present)
            self._make_room(bool(self._chain.inspector.showing))
            self._arrange()
            self._restyle()
        else:
            self._tab.press(key)

    def _restyle(self) -> None:
        self._note_view()
        scale = _LARGE_TYPE if self.navigator.scene.present else 1.0
        self._theme = Theme(self.page.dark_theme, scale)
        with pn.io.hold():
            self.page.sx, self.link.colours = page_style(self._theme), page_colours(self._theme)
            for tab in self.tabs.values():
                tab.restyle(self._theme)


def start_session(store: WorkspaceStore = _DEFAULT_STORE) -> pmui.Page:
    """An explorer for the current document."""
    document, cookies = pn.state.curdoc, pn.state.cookies
    cookie = visitor_cookie(document.session_context.request.path)
    work = pn.state.session_args.get("work", [b""])[-1].decode(errors="replace")
    query, is_reload = (
        urlencode(pn.state.session_args, doseq=True),
        LEAVING_COOKIE + work in cookies,
    )
    explorer = Explorer(store, query, cookies.get(cookie, ""), is_reload=is_reload)
    explorer.link.cookie = cookie
    explorer.attach(document)
    return explorer.page
