import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from jumpforest.engine.forest.features.leaves import Leaf, Shape, product_values
from jumpforest.engine.forest.features.rules import leaf_rule, rule
from jumpforest.engine.forest.features.shapes import KINDS
from jumpforest.engine.storage.records import read_leaves
from jumpforest.engine.tables.reading import read_table

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "plan": RNG.choice(["yes", "no"], 300),
        "site": RNG.choice(["Lyon", "Porto", "Rome", ""], 300),
        "calls": RNG.integers(0, 9, 300),
        "age": RNG.normal(50, 10, 300),
        "gene": RNG.integers(0, 3, 300),
        "dose": RNG.choice([3, 7], 300),
        "spin": RNG.choice([-1, 1], 300),
        "kind": RNG.choice(["a", "b"], 300),
    }
)
DATA = read_table(FRAME.to_csv(index=False).encode(), "rows.csv").to_dataset("kind")


def leaf(name, kind="plain", centre=0.0, scale=1.0, level=0):
    return Leaf(DATA.feature_names.index(name), centre, scale, Shape(kind, level))


YES, NO = leaf("plan=yes"), leaf("plan=yes", "is")
LYON, NOT_LYON, NOT_PORTO = leaf("site=Lyon"), leaf("site=Lyon", "is"), leaf("site=Porto", "is")
MANY, AGE = leaf("calls", "above", 3), leaf("age", "clipped", 50, 10, 3)
RULES = {
    "plan = yes and calls > 3": [YES, MANY],
    "plan = no": [NO],
    "site = Lyon": [LYON, NOT_PORTO],
    "site not in {Lyon, Porto}": [NOT_LYON, NOT_PORTO],
    "site is missing": [leaf("site is missing")],
    "site is not missing and dose = 3": [leaf("site is missing", "is"), leaf("dose", "is", 3, 4)],
    "sign(site not in {Lyon, Porto})": [leaf("site=Lyon", "sign"), leaf("site=Porto", "sign")],
    "plan = yes xor dose = 3": [leaf("plan=yes", "sign"), leaf("dose", "sign", 3, 4)],
    "calls > 5": [MANY, leaf("calls", "above", 5)],
    "3 < calls ≤ 6": [MANY, leaf("calls", "at most", 6)],
    "2 ≤ calls ≤ 6": [leaf("calls", "within", 4, 2)],
    "calls < 2 or calls > 6": [leaf("calls", "outside", 4, 2)],
    "site ≠ Lyon and (calls < 2 or calls > 6)": [leaf("calls", "outside", 4, 2), NOT_LYON],
    "gene ≠ 1 and dose = 7": [leaf("gene", "is not", 1), leaf("dose", "plain", 3, 4)],
    "gene = 2": [leaf("gene", "is not", 1), leaf("gene", "is not", 0)],
    "age > 48.1234567890123": [leaf("age", "above", 48.1234567890123)],
    "-0.1 ≤ age ≤ 0.3": [leaf("age", "within", 0.1, 0.2)],
    "(age − 40)₊": [leaf("age", "excess", level=40)],
    "(40.0625 − age)₊": [leaf("age", "shortfall", level=40.0625)],
    "(age + 2)₊·(−2 − calls)₊": [
        leaf("age", "excess", level=-2),
        leaf("calls", "shortfall", level=-2),
    ],
    "(age)₊·(−calls)₊ if plan = no": [leaf("age", "excess"), NO, leaf("calls", "shortfall")],
    "age": [AGE],
    "z(age)²": [leaf("age", "square", 50, 10, 3)],
    "z(age) if plan = no": [AGE, NO],
    "z(age)·spin": [AGE, leaf("spin", "sign", -1, 2)],
    "(gene-1)·sign(plan = yes)": [leaf("gene", "plain", 1), leaf("plan=yes", "sign")],
    "contrast(gene = 1)·spin": [leaf("gene", "bend", 1), leaf("spin")],
}


@pytest.mark.parametrize("name", RULES)
def test_a_product_reads_as_its_rule(name):
    assert rule(RULES[name], DATA) == name


def test_a_leaf_reads_as_it_does_inside_a_product():
    assert [leaf_rule(each, DATA) for each in (AGE, MANY)] == ["z(age)", "calls > 3"]


def test_a_hinge_is_the_distance_past_its_knot():
    X = np.array([[38.0], [40.0], [43.0], [np.nan]])
    for kind, values in {"excess": [0, 0, 3, np.nan], "shortfall": [2, 0, 0, np.nan]}.items():
        np.testing.assert_array_equal(Leaf(0, 0, 1, Shape(kind, 40)).values(X), values)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_leaf_is_saved_and_read_back(kind):
    leaves = (leaf("age", kind, 0.1, 3.0, 40.123456789012345),)
    assert read_leaves(json.loads(json.dumps(leaves)), DATA.X.shape[1]) == leaves


def holds(name):
    """The rows on which a rule is true, read as Python."""
    text = name.replace("is not missing", "≠ missing").replace("is missing", "= missing")
    text = text.replace(" = ", " == ").replace("≠", "!=").replace("≤", "<=").replace("≥", ">=")
    text = " ^ ".join(f"({part})" for part in re.sub(r"^sign", "", text).split(" xor "))
    code = compile(text, "rule", "eval")
    words = {word: word for word in ("yes", "no", "Lyon", "Porto")} | {"missing": ""}
    return [bool(eval(code, words, row)) for row in ROWS]


ROWS = FRAME.to_dict("records")
CONDITIONS = [
    *(YES, NO, LYON, NOT_LYON, NOT_PORTO, leaf("site is missing", "is"), MANY),
    *(leaf("age", kind, 48.123456, 7.654321) for kind in ("above", "at most", "outside", "within")),
    *(leaf("gene", "is not", 1), leaf("gene", "above", 0.5), leaf("calls", "is not", 5)),
]
SIGNS = [leaf(name, "sign") for name in ("plan=yes", "site=Lyon", "site=Porto", "site is missing")]


@pytest.mark.parametrize("leaves", [CONDITIONS, [*SIGNS, leaf("dose", "sign", 3, 4)]])
def test_a_rule_is_true_of_just_the_rows_where_its_product_is_one(leaves):
    for product in (each for size in (1, 2, 3) for each in combinations(leaves, size)):
        assert holds(rule(product, DATA)) == (product_values(product, DATA.X) == 1).tolist()
