"""What `panel serve explorer` runs for each browser tab."""

from jumpforest.explorer.app.page import start_session
from jumpforest.explorer.session.compiling import compile_ahead

compile_ahead()
start_session().servable()
