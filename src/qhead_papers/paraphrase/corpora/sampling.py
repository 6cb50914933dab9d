"""Seeded samples that keep a class balance."""

import numpy as np
import pandas as pd


def shuffled(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    # RandomState's stream is frozen, so a newer NumPy draws the same rows.
    return rows.iloc[np.random.RandomState(seed).permutation(len(rows))]


def class_shares(rows: pd.DataFrame) -> np.ndarray:
    return np.bincount(rows["label"]) / len(rows)


def interleaved(rows: pd.DataFrame, shares: np.ndarray) -> pd.DataFrame:
    """`rows` ordered so that every slice has the class `shares`, ending where a class runs out."""
    labels = rows["label"].to_numpy()
    turn = (rows.groupby("label").cumcount().to_numpy() + 0.5) / shares[labels]
    end = np.min((np.bincount(labels, minlength=len(shares)) + 0.5) / shares)
    order = np.argsort(turn, kind="stable")
    return rows.iloc[order[turn[order] < end]]
