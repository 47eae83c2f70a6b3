"""A result as one HTML file that needs nothing else. The template escapes all text."""

from importlib.metadata import version

import jinja2
from bokeh.embed import json_item
from bokeh.resources import Resources

from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.summary import data_summary, provenance
from jumpforest.engine.storage.records import fingerprint
from jumpforest.explorer.tabs.results import plots, tables
from jumpforest.explorer.tabs.results.script import python_script
from jumpforest.explorer.widgets.components import asset
from jumpforest.explorer.widgets.style import Theme


def report_html(result: Result, key: str = "") -> str:
    theme = Theme()
    drawn = plots.plots_of(result)
    for figure, _ in drawn.values():
        theme.apply(figure)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    # Bokeh defines a model where it first occurs, so the keys must not be sorted.
    environment.policies["json.dumps_kwargs"] = {}
    template = environment.from_string(asset("report.html"))
    settings = result.ranking.chains[0].recipe.settings
    return template.render(
        result=result,
        dataset=result.dataset,
        request=result.work.request,
        settings={k: v for k, v in settings.as_dict().items() if k not in settings.unused},
        tables=tables,
        provenance=provenance(result.dataset, result.work.request, result.ranking),
        cautions=result.cautions,
        summary=data_summary(result.dataset),
        legends={name: keys for name, (_, keys) in drawn.items()},
        figures=[json_item(figure, name) for name, (figure, _) in drawn.items()],
        script=python_script(result, key),
        fingerprint=fingerprint(result.dataset),
        version=version("jumpforest"),
        colours=theme.colours,
        table_style=asset("table.css"),
        bokeh=Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw[0],
    )
