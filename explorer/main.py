"""What `panel serve explorer` runs for each browser tab."""

from jumpforest.explorer.app import start_session

start_session().servable()
