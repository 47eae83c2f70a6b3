"""What the foot of the Chain tab says: where the run is, and anything the user should know."""

from jumpforest.engine.phrases import figure
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.player import Player

HINT = (
    "Space plays · S steps · J finds the next jump · R resets · P presents · "
    "Click a jump or a tree to inspect it"
)
_WHAT_RUNS = (
    "A Markov chain that jumps between sets of features, seeking those that predict the {target}."
)
_NO_PAST = "The trees are known from step {:,} on. Run again takes all the steps from the seed."


def position(snapshot: Snapshot) -> str:
    now, settings = snapshot.now, snapshot.settings
    step_size = snapshot.next_step_size
    return (
        f"step {now.number:,}   αₙ = {figure(step_size)}   T = {figure(settings.temperature, 2)}   "
        f"|F| = {len(now.components):,}"
    )


def chain_notices(player: Player, snapshot: Snapshot | None) -> list[list[str]]:
    lines = [["busy", player.remark]] if player.remark else []
    if snapshot and (start := snapshot.record.start):
        lines.append(["note", _NO_PAST.format(start)])
    if snapshot and "warm_up_steps" not in snapshot.settings.unused:
        end = snapshot.settings.warm_up_steps
        if 0 < snapshot.now.number < end:
            lines.append(
                ["note", f"Warming up: the evidence has its full power from step {end:,}."]
            )
    lines += [["warning", warning.text] for warning in snapshot.warnings] if snapshot else []
    return lines or [["note", HINT]]


def introduction(snapshot: Snapshot) -> list[list[str]]:
    what = _WHAT_RUNS.format(target=snapshot.dataset.target.noun)
    ways = (
        "Learn",
        "0-start",
        "Debug your sampler",
        "17-converged-and-wrong",
        "Analyse a table",
        "analyse",
    )
    return [["plain", what, "Help", "help"], ["ways", "", *ways]]
