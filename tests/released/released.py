"""What a program or a link can see of a release: its manual, flags, links and saved files.

Each folder beside this file pins the release that it names, and is never written again. To pin a
release, save some small runs with it in a new folder, beside a `new.csv` to apply them to, and run:

    python tests/released/released.py tests/released/COMMIT

Then read `interface.json` against the manual: it was chosen by matching words.
Defaults, fresh fits and the path that a seed takes may all change, so none is pinned.
"""

import dataclasses
import inspect
import json
import re
import sys
from enum import Enum
from pathlib import Path
from urllib.parse import parse_qsl

import released_files

from jumpforest import engine, explorer
from jumpforest.engine import Chain, Settings, load_dataset
from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.cli.main import main

ROOT = Path(__file__).parents[2]
PUBLIC = {name: getattr(each, name) for each in (engine, explorer) for name in each.__all__}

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
    "data=coal&points=3,10:1861:9,112:1940:5&views=fit,cardinality&fit=1&surface=mean",
    "data=moons&points=0:0.5:0.25:1&fit=2,1&hinges=false&local_ratio=3&by_name=true",
]


def manual(root):
    """The text of each page for users, without the keys of the saved file."""
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    return {
        page.name: page.read_text(encoding="utf-8").split("\n## Format")[0]
        for page in pages
        if page.name not in ("code.md", "changelog.md", "results.md")
    }


def examples(pages):
    """The lines of each page's Python. A page's later examples go on from its earlier ones."""
    blocks = {name: re.findall(r"(?s)```python\n(.*?)```", text) for name, text in pages.items()}
    return {name: "\n".join(own).splitlines() for name, own in blocks.items() if own}


def described(docstring):
    """The names that a numpydoc docstring lists as parameters, each with a description."""
    sections = re.split(r"^(\w[\w ]*)\n-+$", docstring or "", flags=re.MULTILINE)
    text = "".join(
        body
        for title, body in zip(sections[1::2], sections[2::2], strict=True)
        if title in ("Parameters", "Attributes")
    )
    entries = re.findall(r"^([\w*, ]+?)(?: : .*)?\n +\S", text, flags=re.MULTILINE)
    return {name.strip(" *") for entry in entries for name in entry.split(",")}


def parameters(function):
    """Each one's name and kind, and whether it may be left out."""
    return [
        [p.name, p.kind.name, p.default is not p.empty]
        for p in inspect.signature(function).parameters.values()
        if p.name != "self" and not p.name.startswith("_")
    ]


def handed_out():
    """The objects that the manual has a program look into."""
    toy, brief = load_dataset("toy"), {"n_chains": 1, "n_steps": 8, "random_state": 0}
    chain = Chain(toy, Settings(first_jump_step=0, jump_rate=50.0), seed=0)
    step = chain.step()
    app = explorer.explore()
    app.stop()
    found = {
        "a regressor": engine.JumpDiffusionRegressor(**brief).fit(toy.X, toy.X[:, 0] + toy.y),
        "a result": engine.select_features(toy, top=2, folds=2, chains=1, steps=8),
        "a dataset": toy,
        "a chain": chain,
        "a step": step,
        "a forest": step.forest,
        "a jump": step.jumps[0],
        "chain.run()": Chain(toy, seed=0).run(2),
        "diagnose()": engine.diagnose(toy, n_chains=2, n_steps=20),
        "explore()": app,
    }
    for objective in ("subsets", "evidence"):
        selector = engine.JumpDiffusionSelector(1, objective=objective, **brief)
        classifier = engine.JumpDiffusionClassifier(2, objective=objective, **brief)
        found[f"a selector, {objective}"] = selector.fit(toy.X, toy.y)
        found[f"a classifier, {objective}"] = classifier.fit(toy.X, toy.y)
    return found


def members(thing):
    """Each public attribute, with its parameters if it is one of our methods. "()" is a call."""
    if inspect.isclass(thing) and issubclass(thing, Enum):
        return dict.fromkeys(thing.__members__)
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return dict.fromkeys(base.__name__ for base in thing.__mro__)
    found = {}
    if inspect.isclass(thing) or inspect.isfunction(thing):
        found["()"] = parameters(thing)
    for name in dir(thing):
        member = inspect.getattr_static(thing, name, None)
        function = getattr(member, "__func__", member)
        if inspect.isfunction(function) and function.__module__.startswith("jumpforest"):
            found[name] = parameters(getattr(thing, name))
        else:
            found[name] = None
    return {name: each for name, each in found.items() if not name.startswith("_")}


def documented(pages):
    """The members that the manual shows, or that `help()` lists for a public name."""
    code = re.findall(r"(?s)```python.*?```|`[^`\n]+`", "".join(pages.values()))
    shown = {*re.findall(r"\w+", " ".join(code)), "()"}
    found = {}
    for name, thing in (PUBLIC | handed_out()).items():
        kind = thing if name in PUBLIC else type(thing)
        kept = set(shown)
        if kind in PUBLIC.values():
            kept |= described(inspect.getdoc(kind))
        if inspect.isclass(thing) and issubclass(thing, Enum | Exception):
            kept = set(members(thing))
        elif name in ("Step", "Jump", "Forest", "Tree"):  # Programs get these, and make none.
            kept.remove("()")
        found[name] = {member: each for member, each in members(thing).items() if member in kept}
    return found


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
    folder, pages = Path(sys.argv[1]), manual(ROOT)
    files = sorted(folder.glob("*.jumpforest"))
    write(folder / "examples.json", examples(pages))
    write(folder / "interface.json", documented(pages))
    write(folder / "flags.json", flags())
    write(folder / "links.json", {query: link(query) for query in LINKS})
    write(folder / "files.json", {path.name: released_files.contents(path) for path in files})
