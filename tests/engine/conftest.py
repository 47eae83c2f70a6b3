import numpy as np
import pandas as pd
import pytest

from jumpforest.engine import select_features
from jumpforest.engine.tables.reading import read_table


@pytest.fixture(scope="session")
def frame():
    """The class is the sign of u·v, with a margin. There are gaps, a category and an identifier."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(240, 4)).round(3), columns=["v", "u", "=noise", "gappy"])
    table[["u", "v"]] = (table[["u", "v"]] + np.sign(table[["u", "v"]])).round(3)
    table.loc[::7, "gappy"] = np.nan
    table.loc[3, "gappy"] = np.inf
    return table.assign(
        site=rng.choice(["north", "south", "east"], 240),
        name=[f"r{i}" for i in range(240)],
        kind=np.where(table.u * table.v > 0, "@same", "other"),
    )


@pytest.fixture(scope="session")
def as_table():
    return lambda frame: read_table(frame.to_csv(index=False).encode(), "rows.csv")


@pytest.fixture(scope="session")
def result(frame, as_table):
    data = as_table(frame).to_dataset("kind")
    return select_features(data, top=7, folds=3, chains=2, steps=60, objective="subsets")


@pytest.fixture(scope="session")
def numeric_frame(frame):
    """The target gains 5 where u > 0 in the north, and 2 for each unit of v. Its noise is 1."""
    noise = np.random.default_rng(1).normal(size=len(frame))
    amount = 100 + 5 * ((frame.site == "north") & (frame.u > 0)) + 2 * frame.v + noise
    return frame.drop(columns="kind").assign(amount=amount.round(3))


@pytest.fixture(scope="session")
def numeric_result(numeric_frame, as_table):
    data = as_table(numeric_frame).to_dataset("amount")
    return select_features(data, top=3, folds=3, chains=2, steps=60)
