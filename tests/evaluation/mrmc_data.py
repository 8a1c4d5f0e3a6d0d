"""Small simulated studies for the MRMC tests."""

import itertools

import numpy as np
import pandas as pd
from hypothesis import strategies as st

SEEDS = st.integers(0, 10**6)


def study(seed=0, readers=3, cases=12, arms="ab", levels=4):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        itertools.product(range(readers), arms, range(cases)), columns=["reader", "arm", "case"]
    )
    frame["truth"] = frame["case"] % 2
    return frame.assign(
        rating=rng.integers(1, levels + 1, len(frame)) + frame["truth"] * max(levels // 3, 1),
        seconds=rng.uniform(5, 50, len(frame)),
    )


def marked(frame, seed=0):
    """Marks and lesions for a study: a cancer has up to three lesions of unequal weight."""
    rng = np.random.default_rng(seed)
    lesions = pd.DataFrame(
        [
            (case, lesion, weight)
            for case in frame.loc[frame["truth"] == 1, "case"].unique()
            for lesion, weight in enumerate(rng.dirichlet(np.ones(rng.integers(1, 4))), 1)
        ],
        columns=["case", "lesion", "weight"],
    )
    reads = frame[["reader", "arm", "case"]]
    possible = pd.concat([reads.merge(lesions[["case", "lesion"]]), reads.assign(lesion=0)] * 2)
    marks = possible.sample(frac=0.4, random_state=seed).reset_index(drop=True)
    return {"marks": marks.assign(rating=rng.integers(1, 6, len(marks))), "lesions": lesions}


def as_csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()
