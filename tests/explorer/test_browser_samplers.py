"""The classic samplers, used as the class plan uses them."""

import pytest

from jumpforest.explorer.cli.export import export_run

SCREEN = 1280, 720


def click_last(app, marks, label):
    """Click the latest event of one lane, and wait for the inspector."""
    lane, events = app.data("lanes")["text"].index(label), app.data(marks)
    x = max(x for x, y in zip(events["x"], events["lane"], strict=True) if round(y) == lane)
    app.click("jumps", x, events["lane"][events["x"].index(x)])
    heading = app.page.locator(".verdict .heading").filter(has_text=label)
    heading.wait_for()
    return heading


def test_a_mistake_is_planted_from_the_keyboard_and_the_check_names_it(open_app):
    app = open_app("data=toy", size=SCREEN)
    menu = app.page.get_by_role("combobox", name="Data set")
    menu.focus()
    app.page.keyboard.type("Gre")
    app.until(lambda: "sampler=change_points" in app.page.url)
    app.play(60)
    heading = click_last(app, "rejected", "death")
    app.page.keyboard.press("Escape")
    heading.wait_for(state="hidden")

    app.choose("Mistake", "no Jacobian")
    app.until(lambda: "Jacobian" in app.page.url)
    app.press("Check")
    app.page.get_by_text("Failed: jump").wait_for()
    app.page.reload()
    app.page.get_by_text("Failed: jump").wait_for()


@pytest.mark.slow
def test_an_exported_lesson_opens_on_the_birth_that_it_speaks_of(browser, tmp_path):
    export_run("lesson=14-green-2", path := tmp_path / "page.html", None, [])
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert page.locator(".heading").first.text_content().endswith("birth")


@pytest.mark.slow
def test_a_refused_death_of_our_own_chain_can_be_clicked(open_app):
    app = open_app("data=coal&step=200", size=SCREEN)
    app.until(lambda: app.step == 200 and app.data("rejected")["x"])
    click_last(app, "rejected", "blind death")
    assert "rejected" in app.page.locator(".verdict .verdict").text_content()
