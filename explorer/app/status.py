"""What the foot of the page says on every tab."""

from jumpforest.explorer.session.compiling import is_compiling
from jumpforest.explorer.session.project import ANOTHER_DRAW
from jumpforest.explorer.session.workspace import Workspace


def general_notices(workspace: Workspace, problems: list[str]) -> list[list[str]]:
    """(kind, text) lines that hold for every tab."""
    player = workspace.playback
    lines = [["error", text] for text in (player.error, *problems) if text]
    if not workspace.shows_sampler:
        lines += [["warning", text] for text in _warnings(workspace)]
    if is_compiling():
        lines.append(
            ["busy", "Compiling the kernels. This happens once, and takes up to a minute."]
        )
    elif activity := player.activity:
        lines.append(["busy", activity])
    return lines


def _warnings(workspace: Workspace) -> list[str]:
    project, closed, warnings = workspace.project, workspace.next_to_close, []
    if project and project.warning:
        warnings.append(project.warning)
    if project and project.is_another_draw:
        warnings.append(ANOTHER_DRAW + " The stored run is kept as a branch.")
    if project and project.is_shuffled:
        warnings.append("The labels are shuffled: there is nothing to find.")
    if project and project.has_unsaved_result and workspace.selection.is_running(project):
        warnings.append(
            "When this selection ends, it replaces the last result, which is not saved."
        )
    if closed and closed.is_unsaved:
        name = workspace.name_of(closed)
        warnings.append(f"Opening another file will close “{name}”, whose work is not saved.")
    return warnings
