"""Python that repeats what is on screen. Users' text enters it only as a literal, by `ascii`."""

from jumpforest.engine import Dataset, Settings
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.settings import changed_values, field_values
from jumpforest.engine.storage.archive import SUFFIX
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE
from jumpforest.explorer.session.captions import file_stem


def data_source(dataset: Dataset, key: str, saved_name: str) -> tuple[str, str, str]:
    """The function that reads the table, the call of it, and the folder in which that works."""
    if origin := dataset.origin:
        given = {
            "labels": origin.labels_file,
            "transpose": origin.transposed,
            "drop": list(origin.dropped),
            "task": dataset.target.task,
            "keep": list(origin.kept),
            "likelihood": dataset.is_numeric and dataset.target.likelihood,
        } | {role: getattr(origin, role) for role in ("group", "weight", "exposure", "time")}
        extras = "".join(f", {name}={value!a}" for name, value in given.items() if value)
        where = "the folder of the data file"
        if own := dataset.likelihood:
            where += f", after importing {type(own).__name__} from its plug-in"
            extras = extras.replace(f"likelihood={own.name!a}", f"likelihood={type(own).__name__}")
        call = f"read_dataset({dataset.name!a}, {origin.label!a}{extras})"
        return "read_dataset", call, where
    if key in CATALOGUE:
        return "load_dataset", f"load_dataset({key!a})", "any folder"
    return "open_run", f"open_run({saved_name!a})[0]", "the folder of the saved run"


def settings_source(settings: Settings) -> str:
    usual = field_values(Settings(objective=settings.objective)) | {"objective": ""}
    changed = {name: own for name, own in field_values(settings).items() if own != usual[name]}
    return f"Settings({', '.join(f'{name}={value!a}' for name, value in changed.items())})"


def run_script(dataset: Dataset, key: str, is_shuffled: bool, recipe: Recipe, n_steps: int) -> str:
    saved_name, own = (
        file_stem(dataset.name) + SUFFIX,
        recipe.plugins.under(recipe.settings.objective),
    )
    if recipe.by_name:
        return (
            "# Save the run. It takes the file's columns in the order of their names.\n"
            "from jumpforest.engine import open_run\n\n"
            f"data, recipe, step = open_run({saved_name!a}{', plugins=[...]' * bool(own)})\n"
            "record = recipe.start(data).run(step)\n"
        )
    if own or recipe.classifier is not None:
        code = "plugins=[...]" if own else "classifier=..."
        return (
            f"# Save the run, and give it: {', '.join(own.names) or 'a classifier'}.\n"
            "from jumpforest.engine import open_run\n\n"
            f"data, recipe, step = open_run({saved_name!a}, {code})\n"
            "record = recipe.start(data).run(step)\n"
        )
    reader, source, where = data_source(dataset, key, saved_name)
    shuffle = ", shuffle=True)" if is_shuffled else ")"
    lines = [
        f"# Run this in {where}.",
        f"from jumpforest.engine import Chain, Settings, {reader}\n",
        f"data = {source[:-1] + shuffle if reader == 'load_dataset' else source}",
        f"settings = {settings_source(recipe.settings)}",
        f"chain = Chain(data, settings, seed={recipe.seed})",
    ]
    done, before = 0, recipe.settings
    for step, after in (change for change in recipe.changes if change[0] < n_steps):
        lines.append(f"chain.run({step - done})")
        lines.append(f"chain.settings = chain.settings.updated({changed_values(before, after)!a})")
        done, before = step, after
    return "\n".join(
        [*lines, f"record = chain.run({n_steps - done})", "print(record.weights.tail(10))\n"]
    )
