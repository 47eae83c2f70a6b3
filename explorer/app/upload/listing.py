"""What the preview says of a draft: a summary, and a row for each column."""

from jumpforest.engine.phrases import counted
from jumpforest.engine.tables.cleaning.treatments import Treatment, summarise
from jumpforest.engine.tables.readers.columns import Column
from jumpforest.explorer.app.upload.reader import Draft
from jumpforest.explorer.tabs.results.tables import Cell, cell

_MOST_LISTED = 150
_VALUES_SHOWN = 4


def summary(draft: Draft) -> list[list[str]]:
    table, dataset = draft.table, draft.preview.dataset
    shape = f"{counted(table.n_rows, 'row')} and {counted(len(table.columns), 'column')}"
    lines = [["heading", f"{table.name}: {shape}"]]
    if dataset is None:
        lines.append(["error", draft.preview.problem])
        return lines + [["help", note] for note in table.notes]
    n_rows, n_features = dataset.X.shape
    used = f"{counted(n_features, 'feature')} of {counted(n_rows, 'row')}"
    lines.append(["verdict", f"{used}, {dataset.target.preview}."])
    if draft.doubt:
        lines.append(["warning", draft.doubt])
    lines += [["warning", warning] for warning in dataset.warnings]
    in_the_list = summarise(draft.preview.treatments)
    return lines + [["help", note] for note in dataset.notes if note not in in_the_list]


def label_options(draft: Draft, search: str) -> dict[str, str]:
    """The label menu's texts, each with its column. One that cannot serve says why."""
    table, task = draft.table, draft.choices.task
    reasons = {name: table.why_not_label(name, task) for name in draft.on_offer(search)}
    return {f"{name} — {reason}" if reason else name: name for name, reason in reasons.items()}


def column_rows(draft: Draft, search: str) -> list[list[Cell]]:
    """The columns that need a look come first."""
    treatments = {treatment.column.name: treatment for treatment in draft.preview.treatments}
    special = {
        draft.choices.target,
        *draft.roles.values(),
        *draft.choices.drop,
        *draft.preview.leaks,
    }
    wanted = search.strip().casefold()
    names = [name for name in draft.table.columns if wanted in name.casefold()]
    names = [name for name in names if name in treatments or name in special]

    def urgency(name: str) -> int:
        if name == draft.choices.target:
            return 0
        if name in special or treatments[name].problem or treatments[name].suspects:
            return 1
        return 2 if treatments[name].steps else 3

    shown = sorted(names, key=urgency)[:_MOST_LISTED]
    rows = [[cell(title) for title in ("Use", "Column", "Kind", "First values", "What is done")]]
    rows += [_row(draft, draft.table.column(name), treatments.get(name)) for name in shown]
    if n_hidden := len(names) - len(shown):
        rest = f"{n_hidden:,} more columns: find one by its name."
        rows.append([*[cell("")] * 4, cell(rest, "quiet")])
    return rows


def _row(draft: Draft, column: Column, treatment: Treatment | None) -> list[Cell]:
    box = cell("")
    if column.name == draft.choices.target:
        kind, action = "label", cell("Is predicted" if draft.preview.dataset else "")
    elif column.name == draft.roles.get("group"):
        kind, action = "group", cell("Rows that share a value stay in one fold", "wide")
    elif roles := [role for role, name in draft.roles.items() if name == column.name]:
        kind, action = roles[0], cell("Is no feature", "wide")
    elif treatment is None:
        box, kind, action = cell(column.name) | {"ticked": False}, "", cell("Dropped", "quiet")
    else:
        kind, action = treatment.kind, _action(treatment, column.name in draft.preview.leaks)
        if treatment.levels or treatment.problem:
            box = cell(column.name) | {"ticked": True}
        elif treatment.can_be_kept:
            box = cell(column.name) | {"ticked": False}
    first_rows = range(min(_VALUES_SHOWN, len(column.numbers)))
    values = ", ".join(column.text(row, digits=6) or "∅" for row in first_rows)
    return [box, cell(column.name, "name"), cell(kind, "name"), cell(values, "sample"), action]


def _action(treatment: Treatment, is_leak: bool) -> Cell:
    if treatment.problem:
        return cell(treatment.problem, "wide error")
    if is_leak:
        return cell("Gives the label away: untick it if it was made from the label", "wide warning")
    if treatment.suspects:
        return cell(f"Far from the other values: {treatment.suspects}", "wide warning")
    steps = [f"{step} ({detail})" if detail else step for step, detail in treatment.steps]
    return cell(". ".join(steps) or "Used as it is", "wide" if steps else "wide quiet")
