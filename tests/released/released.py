"""What a program or a link can see of a release: names, parameters, flags and URL parameters.

Each folder beside this file was written by the release that it names, and is never written again:

    python tests/released/released.py tests/released/COMMIT

Defaults and fresh fits may improve, so neither is pinned.
"""

import dataclasses
import inspect
import json
import sys
from enum import Enum
from pathlib import Path
from urllib.parse import parse_qsl

import released_files

from jumpforest import engine, explorer
from jumpforest.engine import Chain, JumpDiffusionSelector, Settings, load_dataset
from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.cli.main import main

SAVED_CHAIN = Path(__file__).parents[1] / "engine/storage/format-1-chain.jumpforest"
PAPERS = {"objective": "subsets"}

LINKS = [
    "",
    *(f"data={name}" for name in ("xor", "toy", "digits", "breast_cancer", "wine")),
    "data=leukemia&start_size=300&speed=120&shuffle=true",
    "data=faces",
    "data=toy&diffusion=euclidean&sigma=0.15&jump_rate=0&speed=30&theme=dark",
    "data=toy&p_suppress=0&p_rebirth=0&sigma=0.3&jump_rate=30&inspect=law&lesson=2-temperature",
    "data=wine&seed=7&changes=10:sigma:0.1,jacobian:false;25:diffusion:printed&step=40",
    "data=xor&bandwidth=0.1&tab=results&present=1&jump_rate=900&step_size=2",
    "data=rules&seed=2&expected_trees=3&warm_up_steps=20&p_birth=0.1&inspect=why&tree=X1*X5",
    "data=friedman&heavy_tails=false&changes=30:sigma:2&step=50&tab=diagnostics",
    "data=wine&objective=evidence&views=forest,jumps&controls=sigma,jump_rate&tab=sweep",
    "data=toy&score_all_rows=true&step=20&tab=compare&branch=Hot&versus=sigma%3D0.5%26step%3D9",
    "data=toy&inspect=check&tab=density&utm_source=mail&work=abc",
]


def parameters(function):
    """Each one's name and kind, and whether it may be left out."""
    return [
        [p.name, p.kind.name, p.default is not p.empty]
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]


def members(thing):
    """Each public attribute, with its parameters if it is one of our methods."""
    found = {}
    for name in dir(thing):
        member = inspect.getattr_static(thing, name, None)
        function = getattr(member, "__func__", member)
        if name.startswith("_"):
            continue
        if inspect.isfunction(function):
            if function.__module__.startswith("jumpforest"):
                found[name] = parameters(getattr(thing, name))
        elif not hasattr(tuple, name) and not name.endswith("_request"):
            found[name] = None
    return found


def handed_out():
    """The objects that the public functions give to a program."""
    toy, seen = load_dataset("toy"), []
    selector = JumpDiffusionSelector(1, n_steps=20, random_state=0, **PAPERS)
    selector.fit(toy.X, toy.y, callback=seen.append)
    classifier = engine.JumpDiffusionClassifier(2, n_steps=20, random_state=0, **PAPERS)
    result = engine.select_features(toy, top=2, folds=2, chains=1, steps=20, **PAPERS)
    chain = Chain(toy, Settings(first_jump_step=0, jump_rate=50.0), seed=0)
    step = chain.step()
    brief = {"n_chains": 1, "n_steps": 8, "random_state": 0}
    by_evidence = JumpDiffusionSelector(1, objective="evidence", **brief).fit(toy.X, toy.y)
    voter = engine.JumpDiffusionClassifier(objective="evidence", **brief).fit(toy.X, toy.y)
    regressor = engine.JumpDiffusionRegressor(**brief).fit(toy.X, toy.X[:, 0] + toy.y)
    app = explorer.explore()
    app.stop()
    return {
        "selector, under the evidence": by_evidence,
        "classifier, under the evidence": voter,
        "regressor": regressor,
        "chain.run()": Chain(toy, seed=0).run(2),
        "diagnose()": engine.diagnose(toy, n_chains=2, n_steps=20),
        "check_chain()": engine.check_chain(toy, Settings(), n_trials=10),
        "explore()": app,
        "result.auc": result.auc,
        "selector": selector,
        "classifier": classifier.fit(toy.X, toy.y),
        "selector.recipes_[0]": selector.recipes_[0],
        "selector.ledgers_[0]": selector.ledgers_[0],
        "progress": seen[0],
        "progress.chains[0]": seen[0].chains[0],
        "open_run()[1]": engine.open_run(SAVED_CHAIN)[1],
        "result": result,
        "result.errors": result.errors,
        "result.work": result.work,
        "result.work.request": result.work.request,
        "result.work.folds[0]": result.work.folds[0],
        "result.ranking": result.ranking,
        "result.ranking.features[0]": result.ranking.features[0],
        "result.ranking.features[0].factors[0]": result.ranking.features[0].factors[0],
        "result.ranking.features[0].factors[0].shape": result.ranking.features[0].factors[0].shape,
        "dataset": toy,
        "chain": chain,
        "chain.state": chain.state,
        "step": step,
        "step.forest": step.forest,
        "step.diffusion": step.diffusion,
        "step.jumps[0]": step.jumps[0],
        "step.jumps[0].terms": step.jumps[0].terms,
    }


def interface():
    found = {}
    for package in (engine, explorer):
        for name in package.__all__:
            thing = getattr(package, name)
            if inspect.isclass(thing) and issubclass(thing, Enum):
                found[name] = {member.name: member.value for member in thing}
            elif inspect.isclass(thing) and issubclass(thing, Exception):
                found[name] = {base.__name__: None for base in thing.__mro__}
            else:
                found[name] = {"()": parameters(thing)}
                found[name] |= members(thing) if inspect.isclass(thing) else {}
    return found | {name: members(thing) for name, thing in handed_out().items()}


def flags():
    """Each command's flags, with the words that each takes."""
    return {
        name: {
            flag: list(getattr(option.type, "choices", ()))
            for option in command.params
            for flag in option.opts
        }
        for name, command in main.commands.items()
    }


def link(query):
    """What a link sets. What it leaves out is a default, and may improve."""
    scene, problems = parse_query(query)
    recipe, named = scene.recipe(scene.read()), dict(parse_qsl(query))
    parts = {field.name for field in dataclasses.fields(scene)} - {"settings", "changes"}

    def given(step, settings):
        changed = (name for at, values in scene.changes if at <= step for name in values)
        knobs = [*scene.settings, *changed]
        # A knob has its meaning under one objective.
        return {name: settings.as_dict()[name] for name in knobs and ["objective", *knobs]}

    stages = [(0, recipe.settings), *recipe.changes]
    return {
        **{name: getattr(scene, name) for name in sorted(parts & {"data", *named})},
        "problems": problems,
        "settings": {step: given(step, settings) for step, settings in stages},
    }


def write(path, document):
    lines = (f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in document.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    write(folder / "interface.json", interface())
    write(folder / "flags.json", flags())
    write(folder / "links.json", {query: link(query) for query in LINKS})
    released_files.save_all(folder)
    files = sorted(folder.glob("*.jumpforest"))
    write(folder / "files.json", {path.name: released_files.contents(path) for path in files})
