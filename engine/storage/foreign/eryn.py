"""Reads the HDF5 file of an Eryn run, finished or not, without Eryn."""

import io
import math
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import install_command, listed, quoted
from jumpforest.engine.runs.draws import LOG_LIKELIHOOD, chains_of
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.runs.info import RunInfo
from jumpforest.engine.runs.ragged import Ragged

SIGNATURE = b"\x89HDF"
MOST_NUMBERS = 12_000_000
"""Of a longer run, evenly spaced steps are read."""

_BLOCK_NUMBERS, _NUMBERS_A_DRAW = 2**21, 20


def read_eryn(file: Path | bytes, name: str, branch: str | None = None) -> RunRecord:
    if not find_spec("h5py"):
        raise DataError(f"Reading HDF5 needs a library. Run: {install_command('h5py')}")
    import h5py

    # Without a lock, since Eryn sleeps for ten seconds whenever it meets one.
    source, options = (
        (file, {"locking": False}) if isinstance(file, Path) else (io.BytesIO(file), {})
    )
    try:
        with h5py.File(source, "r", **options) as opened:
            groups = [own for own in opened.values() if isinstance(own, h5py.Group)]
            runs = [own for own in groups if {"chain", "inds"} <= own.keys()]
            if not runs:
                raise DataError(
                    "The file is HDF5, but no run of Eryn's: no group has both `chain` and `inds`. "
                    "Save another program's draws, or a table, as CSV or Parquet."
                )
            return _ErynRun(next((r for r in runs if r.name == "/mcmc"), runs[0])).read(
                name, branch
            )
    except DataError:
        raise
    except (OSError, KeyError, IndexError, ValueError, TypeError, RuntimeError) as error:
        raise DataError(
            f"The HDF5 file is damaged, cut short, or being written just now: {error}"
        ) from error


class _ErynRun:
    """Its arrays are by step, temperature and walker. Only temperature 0 is the posterior."""

    def __init__(self, group: Any) -> None:
        self._group = group
        self._n_steps = min(int(group.attrs["iteration"]), len(group["log_like"]))
        if not self._n_steps:
            raise DataError("Eryn has not stored a step in this file yet.")
        self._n_walkers = group["log_like"].shape[2]

    def read(self, name: str, branch: str | None) -> RunRecord:
        group, every = self._group, list(self._group["chain"])
        if branch is not None and branch not in every:
            raise DataError(f"There is no such branch. Choose from {listed(map(quoted, every))}.")
        if "betas" in group and (beta := group["betas"][self._n_steps - 1, 0]) not in (0, 1):
            raise DataError(f"Its coldest chain has β = {beta:g}, so none samples the posterior.")
        branch = branch or max(every, key=lambda own: group["inds"][own].shape[-1])
        others = [own for own in every if own != branch]
        stride, parameters = self._stride(branch, others), self._parameters(branch)
        numbers = {LOG_LIKELIHOOD: np.vstack([*self._blocks(group["log_like"], stride)]).T}
        for other in others:
            numbers |= self._summaries(other, stride)
        parts: list[list[Ragged]] = [[] for _ in range(self._n_walkers)]
        for values, is_held in self._leaves(branch, stride):
            for walker, own in enumerate(parts):
                held = is_held[:, walker]
                own.append(Ragged(held.sum(axis=1), values[:, walker][held]))
        walkers = [Ragged.joined(parts.pop(0)) for _ in range(self._n_walkers)]
        notes = [
            f"Eryn's branch {quoted(branch)} at its coldest temperature, to step {self._n_steps:,}."
        ]
        if stride > 1:
            notes.append(f"The run is long, so one step in {stride:,} was read.")
        if others:
            notes.append(
                f"Of other branches, k and sums over the leaves are followed: {listed(others)}."
            )
        info = RunInfo(name, tuple(notes), is_ensemble=self._n_walkers > 1, rates=self._rates())
        return RunRecord(
            chains_of(parameters, walkers, {n: [*v] for n, v in numbers.items()}), info=info
        )

    def _parameters(self, branch: str) -> tuple[str, ...]:
        width = self._group["chain"][branch].shape[-1]
        keys = self._group.get("key_order")
        named = keys.attrs.get(branch, ()) if keys is not None else ()
        if len(named) == width and all(isinstance(key, str) for key in named):
            return tuple(named)
        return tuple(f"parameter {number}" for number in range(width))

    def _stride(self, branch: str, others: list[str]) -> int:
        chains = self._group["chain"]
        n_leaves = sum(int(block.sum()) for block in self._blocks(self._group["inds"][branch], 1))
        a_draw = _NUMBERS_A_DRAW + 3 * sum(1 + chains[other].shape[-1] for other in others)
        total = n_leaves * (2 + chains[branch].shape[-1]) + a_draw * self._n_steps * self._n_walkers
        return math.ceil(float(total) / MOST_NUMBERS)

    def _blocks(self, array: Any, stride: int, like: Any = None) -> Iterator[Any]:
        """Its steps in order. Arrays are longer than the run, and may not fit in memory."""
        a_step = math.prod((array if like is None else like).shape[2:])
        length = stride * max(_BLOCK_NUMBERS // a_step // stride, 1)
        for start in range(0, self._n_steps, length):
            end = min(start + length, self._n_steps)
            # HDF5 reads a whole block far quicker than every so many steps of it.
            yield array[start : end - (end - start - 1) % stride, 0][::stride].copy()

    def _leaves(self, branch: str, stride: int) -> Iterator[tuple[Any, Any]]:
        """The slots have holes, which hold NaN or whatever was last there."""
        values, slots = self._group["chain"][branch], self._group["inds"][branch]
        pairs = zip(self._blocks(values, stride), self._blocks(slots, stride, values), strict=True)
        return ((block, held.astype(bool)) for block, held in pairs)

    def _summaries(self, branch: str, stride: int) -> dict[str, Any]:
        blocks = [
            np.dstack([held.sum(axis=2), np.where(held[..., np.newaxis], values, 0).sum(axis=2)])
            for values, held in self._leaves(branch, stride)
        ]
        names = [f"k of {branch}", *(f"{branch}: {own}" for own in self._parameters(branch))]
        return dict(zip(names, np.vstack(blocks).T, strict=True))

    def _rates(self) -> dict[str, float]:
        """Eryn keeps totals. A swap looks like a jump in its arrays, so no events are inferred."""
        group, rates = self._group, {}
        for key, move in group.get("moves", {}).items():
            rates[key] = float(np.mean(move["acceptance_fraction"][0]))
        if not rates:
            totals = {"accepted": "moves within k", "rj_accepted": "jumps"}
            rates = {
                n: group[key][0].mean() / self._n_steps for key, n in totals.items() if key in group
            }
        for rung, count in enumerate(group.get("swaps_accepted", ())):
            rates[f"swaps {rung} ↔ {rung + 1}"] = count / self._n_steps / self._n_walkers
        return {name: float(rate) for name, rate in rates.items() if np.isfinite(rate)}
