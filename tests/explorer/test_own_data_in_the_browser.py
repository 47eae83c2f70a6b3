import numpy as np
import pandas as pd
from bokeh.document import Document

from jumpforest.engine import open_run, resume_chain
from jumpforest.explorer.app.upload import reader
from jumpforest.explorer.widgets.buttons import Download

MARKUP = "<img src=x onerror=console.error(1)>"
VIEWS = ("tail", "cells", "sizes", "bands", "losses")
COLOURED_PIXELS = """name => {
    const plot = Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name(name))
    const {canvas, ctx} = plot.export("png", false)
    const {data} = ctx.getImageData(0, 0, canvas.width, canvas.height)
    return data.filter((red, at) => at % 4 == 0 && Math.abs(red - data[at + 2]) > 60).length
}"""


def upload(app, name, content, place=0):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    app.page.locator("input[type=file]").nth(place).set_input_files(file)


def wait_for(app, area, text):
    app.page.locator(area).get_by_text(text).first.wait_for()


def finish(worker):
    worker.submit(worker.close)
    worker._thread.join()


def test_from_an_upload_to_a_report_and_back(open_app, tmp_path):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 2
    columns = {f"{MARKUP}a": 3 * y + rng.normal(size=90), "b": rng.normal(size=90), "leak": y * 7}
    labels = {f"{MARKUP}k": np.array([MARKUP, "$$x$$"])[y], "label": rng.choice(["u", "v"], 90)}
    app = open_app("data=toy")
    upload(app, f"{MARKUP}.csv", pd.DataFrame(columns | labels).to_csv(index=False).encode())
    wait_for(app, ".preview", "90 rows and 5 columns")
    app.choose("Label column", f"{MARKUP}k")
    wait_for(app, ".preview", "almost without fail from: “leak”")
    app.page.get_by_label("Use leak").click()
    wait_for(app, ".preview", "Dropped: “leak”")
    app.press("Use this table")
    wait_for(app, ".about", "90 rows, 3 features")

    app.until(lambda: "objective=evidence" in app.page.url)  # The chain that Results would run.
    app.press("Subsets (paper)")
    app.until(lambda: f"{MARKUP}a" in app.data("cells")["name"])
    before = {view: app.data(view) for view in VIEWS}
    app.play(20)
    assert all(app.data(view) != before[view] for view in VIEWS)
    app.hover("forest", 0.5, 0.5, f"{MARKUP}a")

    app.press("Results")
    app.page.get_by_label("Chains").fill("1")
    app.page.get_by_label("Folds").fill("2")
    assert app.button("Report").is_disabled()
    app.press("Select features")
    wait_for(app, ".verdicts", "beat chance")
    wait_for(app, ".ranking", f"{MARKUP}a")
    wait_for(app, ".confusion", MARKUP)
    for _ in range(2):  # The same file can be had again.
        assert pd.read_csv(app.download("Ranking", tmp_path)).feature[0] == f"{MARKUP}a"
    assert pd.read_csv(app.download("Table", tmp_path)).shape == (90, 12)
    script = app.download("Python", tmp_path).read_text()
    assert "drop=['leak']" in script
    assert "folds=2, chains=1" in script
    app.until(lambda: app.page.evaluate(COLOURED_PIXELS, "plane") > 1000)
    report, saved = (app.download(label, tmp_path) for label in ("Report", "Save result"))
    verdict = app.page.locator(".verdicts p").first.text_content()

    other = open_app("data=toy")
    menu = other.page.get_by_role("combobox", name="Data set").text_content()
    assert ("Wine" in menu, "Yours" in menu) == (True, False)
    upload(other, "result.jumpforest", saved.read_bytes())
    other.until(lambda: other.step == open_run(saved)[2])
    other.press("Results")
    wait_for(other, ".verdicts", verdict)

    app.page.goto("about:blank")
    app.page.set_content(report.read_text(encoding="utf-8"))
    app.until(lambda: app.page.locator(":is(#errors, #plane) .bk-Figure").count() == 2)
    app.until(lambda: app.page.locator("#effects .bk-Figure").count())
    assert app.page.locator("h1").text_content() == f"Features of {MARKUP}.csv"


def test_a_bad_upload_genes_in_rows_and_a_saved_chain(open_app, tmp_path):
    app = open_app("data=toy")
    upload(app, "empty.csv", b"")
    wait_for(app, ".preview", "The file is empty")
    app.press("Close")
    with (tmp_path / "huge.csv").open("wb") as sparse_file:
        sparse_file.truncate(reader.LARGEST_UPLOAD + 1)
    app.upload(tmp_path / "huge.csv")
    wait_for(app, ".preview", "256 MB at most")
    assert app.faults.pop().startswith("Upload error")  # The library logs it as well.
    app.press("Close")

    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 12))).add_prefix("s")
    upload(app, "genes.csv", genes.rename(index="g{}".format).to_csv().encode())
    wait_for(app, ".preview", "30 rows and 13 columns")
    app.page.get_by_label("Features in rows").click()
    wait_for(app, ".preview", "12 rows and 31 columns")
    upload(app, "labels.cls", b"12 2 1\n# ill well\n" + b"0 1 " * 6, place=1)
    wait_for(app, ".preview", "“ill” (6), “well” (6)")
    app.press("Use this table")
    wait_for(app, ".about", "12 rows, 30 features")
    app.press("Label and columns…")
    app.page.get_by_label("Find a column").fill("g17")
    app.until(lambda: app.page.locator(".columns tr").count() == 2)
    app.press("Close")

    app.play(10)
    path = app.download("Save run", tmp_path)
    data, _, step = open_run(path)
    app.until(lambda: app.step == step)
    assert (data.feature_names[17], resume_chain(path).n_steps) == ("g17", step)


def test_the_browser_cannot_point_a_download_at_a_file():
    shared = Download("Save", "run", bytes).get_root(Document()).data.properties()
    assert {"filename", "file", "callback"} & set(shared) == {"filename"}


def test_an_upload_past_the_limit_is_refused_by_the_server(monkeypatch):
    monkeypatch.setattr(reader, "LARGEST_UPLOAD", 10)
    worker = reader.Reader()
    worker.after = lambda was_job: errors.append(worker.error)
    errors = []
    worker.open(b"x,kind\n1.5,a\n2,b\n", "table.csv")
    finish(worker)
    assert (worker.draft, "at most" in errors[0]) == (None, True)
