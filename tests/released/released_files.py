"""The files that a release saves, and all that a user can get from one of them."""

import dataclasses
import io
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from jumpforest.engine import (
    Settings,
    load_dataset,
    open_run,
    read_dataset,
    resume_chain,
    select_features,
)
from jumpforest.engine.forest.chain.recipe import Branch, Recipe
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.storage.archive import unpack
from jumpforest.engine.storage.saved import read_run, run_file
from jumpforest.explorer.cli.main import main

PLUGINS = [Path(__file__).parents[2] / "examples/swap_leaf.py"]
# Single precision rounds differently on each processor, which parts long runs.
N_STEPS, N_RESUMED = 12, 5
TARGETS = ["pair", "kind", "amount"]


def generated_table(n_rows, seed):
    """Numbers, a category, gaps and groups, with two classes, three classes and a number."""
    rng = np.random.default_rng(seed)
    u, v, w, noise = rng.normal(size=(4, n_rows)).round(2)
    site = rng.choice(["east", "north", "south"], n_rows)
    amount = 2 * u * v + 3 * (site == "north") + 2 * (w > 0.3) + 0.4 * noise
    return pd.DataFrame(
        {
            "name": [f"r{row}" for row in range(n_rows)],
            "w": np.where(np.arange(n_rows) % 17 == 4, np.nan, w),
            "u": u,
            "v": v,
            "site": site,
            "family": [f"f{row // 3}" for row in range(n_rows)],
            "pair": np.where(u * v + 0.1 * noise > 0, "same", "other"),
            "kind": np.where(site == "north", "a", np.where(u + 0.2 * noise > 0, "b", "c")),
            "amount": amount.round(2),
        }
    )


def command(*words):
    outcome = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


def save_all(folder):
    generated_table(90, seed=0).to_csv(rows := folder / "rows.csv", index=False)
    generated_table(8, seed=1).drop(columns=TARGETS).to_csv(folder / "new.csv", index=False)

    def others(target, group=None):
        return [name for name in (*TARGETS, "family") if name not in (target, group)]

    def from_command(name, target, objective, group=None):
        flags = f"--target {target} --objective {objective} --top 3 --folds 2 --chains 2"
        flags += "".join(f" --drop {column}" for column in others(target, group))
        flags += f" --group {group}" * bool(group) + " --steps 24"
        command("select", rows, *flags.split(), "--save", folder / f"{name}.jumpforest")

    def from_app(name, data, recipe, result=None, branches=()):
        chain = recipe.start(data)
        steps = [chain.step() for _ in range(N_STEPS)]
        history = {key: np.array(values) for key, values in history_of(steps).items()}
        content = run_file(data, recipe, chain.state, history, result, branches)
        (folder / f"{name}.jumpforest").write_bytes(content)

    def changed(recipe, **values):
        return recipe.with_change(6, recipe.settings.updated(values))

    from_command("result-subsets-three-classes", "kind", "subsets")
    from_command("result-evidence-two-classes-groups", "pair", "evidence", "family")
    from_command("result-evidence-three-classes", "kind", "evidence")
    from_command("result-evidence-number", "amount", "evidence")

    pair, kind, amount = (read_dataset(rows, each, drop=others(each)) for each in TARGETS)
    papers = Recipe(3, Settings(sigma=0.2, subset_size=3, first_jump_step=2, jump_rate=10.0))
    evidence = Recipe(4, Settings(objective="evidence", warm_up_steps=4))
    from_app(
        "chain-subsets-branches-result",
        pair,
        changed(papers, sigma=0.1),
        select_features(pair, top=2, folds=2, chains=1, steps=24, objective="subsets"),
        [Branch("Unchanged", papers, 10), Branch("Hot", changed(papers, sigma=0.5), 9)],
    )
    from_app("chain-evidence-two-classes", pair, evidence)
    from_app("chain-evidence-three-classes", kind, evidence)
    branch = Branch("Normal noise", changed(evidence, heavy_tails=False), 10)
    from_app("chain-evidence-number-branch", amount, changed(evidence, sigma=2.0), None, [branch])
    plugged = dataclasses.replace(papers, plugins=gather_plugins(PLUGINS))
    from_app("chain-subsets-plugin", load_dataset("toy"), plugged)


def history_of(steps):
    return {
        "steps": [step.number for step in steps],
        "sizes": [len(step.forest) for step in steps],
        "losses": [step.loss for step in steps],
    }


def state_of(chain):
    return {
        "n_steps": chain.n_steps,
        "time": chain.time,
        "trees": [tree.columns for tree in chain.forest.trees],
        "weights": chain.weights,
        "generator": str(chain.state.generator["state"]["state"]),
    }


def stepped(chain, n_steps):
    steps = [chain.step() for _ in range(n_steps)]
    jumps = [jump for step in steps for jump in step.jumps]
    return state_of(chain) | {
        "history": history_of(steps),
        "n_jumps": len(jumps),
        "accepted": [f"{n} {jump.move.name}" for n, jump in enumerate(jumps) if jump.accepted],
    }


def recipe_of(recipe):
    stages = [(0, recipe.settings), *recipe.changes]
    return {"seed": recipe.seed, "settings": {n: dataclasses.asdict(s) for n, s in stages}}


def checksums(values):
    """Two for each column, which depend on every cell and its place."""
    places = np.arange(1.0, len(values) + 1)
    return {"values": places @ np.nan_to_num(values), "gaps": places @ np.isnan(values)}


def table_of(data):
    names = "name feature_names class_names notes warnings planted groups y"
    return {name: getattr(data, name) for name in names.split()} | {
        "X": checksums(data.X),
        "unfilled": None if data.unfilled is None else checksums(data.unfilled),
        "reference_levels": dict(data.reference_levels),
        "origin": data.origin and dataclasses.asdict(data.origin),
    }


def result_of(result, path):
    applied = command("apply", path, path.with_name("new.csv"))
    names = "measure beats_chance enough confusion held_out"
    scores = {name: getattr(result, name) for name in ("errors", "balanced_errors", "auc", "r2")}
    return {
        **{name: getattr(result, name) for name in names.split()},
        **{name: score and score._asdict() for name, score in scores.items()},
        "table": result.table().to_dict("list"),
        "p_value": result.ranking.p_value,
        "interactions": {" ".join(k): v for k, v in result.ranking.interactions.items()},
        "chains": [recipe_of(each.recipe) for each in result.ranking.chains],
        "transformed": result.ranking.transform(result.dataset.X[:5]),
        "applied": pd.read_csv(io.StringIO(applied)).to_dict("list"),
    }


def contents(path):
    plugins = PLUGINS if "plugin" in path.name else []
    data, recipe, n_steps = open_run(path, plugins=plugins)
    saved = read_run(path.read_bytes(), gather_plugins(plugins))
    resumed = resume_chain(path, plugins=plugins)
    return plain(
        {
            "table": table_of(data),
            "recipe": recipe_of(recipe),
            "history": unpack(path.read_bytes())["history"],
            "state": state_of(resumed),
            "replayed": stepped(recipe.start(data), n_steps),
            "resumed": stepped(resumed, N_RESUMED),
            "branches": {
                name: recipe_of(other) | stepped(other.start(data), length)
                for name, other, length in saved.branches
            },
            "result": saved.result and result_of(saved.result, path),
        }
    )


def plain(value):
    """As JSON holds it, with eight digits."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return float(f"{value:.8g}") if isinstance(value, float) else value
