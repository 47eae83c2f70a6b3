from jumpforest.engine.forest.chain.driver import Branch, Past
from jumpforest.engine.storage.saved import SavedRun


def run_file(dataset, recipe, state, result=None):
    """A saved run that has its last state, and no earlier step."""
    run = Branch("", recipe, state.n_steps, Past.of_state(dataset, recipe, state))
    return SavedRun(dataset, run, state.n_steps, result).to_bytes()
