"""A Material page with nothing on it. The app's first picture is timed beside it."""

import panel_material_ui as pmui

pmui.Page(title="Empty", main=[pmui.Typography("Ready", css_classes=["ready"])]).servable()
