"""The most work that a run may ask of the server, by a link, a saved file or the widgets alike."""

from dataclasses import replace

from jumpforest.engine import Settings
from jumpforest.engine.forest.chain.driver import Branch
from jumpforest.engine.forest.settings import changed_values

LARGEST_SEED = 2**32 - 1
FURTHEST_STEP = 10**7
LARGEST = {"subsets_per_step": 64, "max_pairs": 384, "exact_limit": 1024, "batch_rows": 4096}

MOST_CHANGES = 2000
"""Of settings, in one link."""

_MOST_JUMPS_A_STEP = 200


def affordable(settings: Settings) -> Settings:
    values = vars(settings)
    lowered: dict[str, float] = {n: most for n, most in LARGEST.items() if values[n] > most}
    # The margin lets a rate through that a link has rounded.
    if settings.jump_rate * settings.step_size > _MOST_JUMPS_A_STEP * 1.001:
        lowered["jump_rate"] = _MOST_JUMPS_A_STEP / settings.step_size
    return settings.updated(lowered) if lowered else settings


def affordable_run(run: Branch) -> Branch:
    """A stored past stays as it was, and only what follows it is lowered."""
    recipe, last = run.recipe, run.n_steps
    changes = tuple((step, affordable(settings)) for step, settings in recipe.changes)
    lowered = replace(recipe, settings=affordable(recipe.settings), changes=changes)
    if run.past is None:
        return run._replace(recipe=lowered, n_steps=min(max(last, 0), FURTHEST_STEP))
    if lowered == recipe:
        return run
    later = [change for change in changes if change[0] > last]
    recipe = recipe.with_changes([(last, lowered.settings_after(last)), *later])
    return run._replace(recipe=recipe, past=replace(run.past, repeats_from=last))


def lowering(*asked: Settings) -> str:
    """What `affordable` does to the first of these that it changes, in words."""
    for settings in asked:
        if (allowed := affordable(settings)) != settings:
            changes = (
                f"{name} was lowered from {getattr(settings, name):,g} to {value:,.4g}"
                for name, value in changed_values(settings, allowed).items()
            )
            return (
                f"The run asks for more work a step than the app allows: {', and '.join(changes)}."
            )
    return ""
