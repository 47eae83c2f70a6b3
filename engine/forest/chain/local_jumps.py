"""The local jumps of a step, reported as any other jumps are."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import DecidedBy, Jump, Terms
from jumpforest.engine.forest.chain.jumps import JumpKernel, outcome, refusal
from jumpforest.engine.forest.evidence.local import layout
from jumpforest.engine.forest.evidence.local.sweep import Sweep
from jumpforest.engine.forest.evidence.objective import EvidenceObjective
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.moves import move_types
from jumpforest.engine.forest.moves.base import Impossible
from jumpforest.engine.forest.moves.local import LocalMove
from jumpforest.engine.forest.objectives.base import Change
from jumpforest.engine.forest.plugins.energies import energy_terms
from jumpforest.engine.forest.plugins.states import as_state, state_after

_ROW_JUMPS_AT_ONCE = 5_000_000
"""Rows times jumps between two chances to interrupt a step."""


class LocalJumps:
    """Made anew when settings change, as the `JumpKernel` is."""

    def __init__(self, kernel: JumpKernel) -> None:
        assert isinstance(kernel.objective, EvidenceObjective)
        self._objective, self._energies = kernel.objective, kernel.energies
        settings = self._objective.settings
        kinds = [kind for kind in move_types(settings.objective) if issubclass(kind, LocalMove)]
        kinds.sort(key=lambda kind: kind.number)
        self._moves = [next(iter(kind.variants)) for kind in kinds]
        self._sweep = Sweep(self._objective, [settings.odds_by_move[kind.name] for kind in kinds])
        self._at_once = math.ceil(_ROW_JUMPS_AT_ONCE / len(self._objective.vocabulary.order))

    def run(
        self,
        forest: Forest,
        weights: Floats,
        count: int,
        rng: np.random.Generator,
        interrupt: Callable[[], object],
        reports: bool,
    ) -> tuple[Forest, Floats, list[Jump]]:
        """The state after `count` jumps. Without `reports` it is the same, and far quicker."""
        self._sweep.begin(forest.trees)
        self._forest, self._weights, self._serials = forest, weights, [*range(1, len(forest) + 1)]
        self._n_serials, self._variances = len(forest) + 1, self._objective.fit.prior_variances
        records, jumps = np.zeros(count, layout.JUMP), []
        at_once = 1 if self._energies else self._at_once
        for start in range(0, count, at_once):
            interrupt()
            part = records[start : start + at_once]
            if self._energies:
                jumps.append(self._jump_with_energies(part, rng))
            else:
                self._sweep.run(part, rng)
                jumps += [self._report(record) for record in part] if reports else []
        trees, weights = self._sweep.end()
        return forest if forest.trees == tuple(trees) else Forest(trees), weights, jumps

    def _jump_with_energies(self, records: layout.Records, rng: np.random.Generator) -> Jump:
        """The user's energies are Python, so the sweep pauses between proposal and verdict."""
        self._sweep.run(records, rng, judges=False)
        record = records[0]
        if record["obstacle"]:
            return self._report(record)
        after = state_after(self._forest, self._change(record)[0])
        energies = energy_terms(self._energies, as_state(self._forest, self._weights), after)
        for name, term in energies:
            if term == -math.inf:
                forbidden = Impossible(self._moves[record["move"]], f"{name} forbids it")
                return refusal(forbidden, self._forest, self._weights)
            record["prior"] += term
        self._sweep.run(records, rng, proposes=False)
        return self._report(record, energies)

    def _change(self, record: layout.Record) -> tuple[Change, Floats]:
        """What a record proposes, with the variances that its weights come from."""
        serials = record["serial"], record["other_serial"]
        removed = tuple([self._serials.index(serial) for serial in serials if serial])
        variances = self._variances.copy()
        if record["move"] == layout.REWEIGH:
            variances[removed] = record["variance"]
            return Change((), (), variances / variances.sum()), variances
        made = (
            record["other_leaves"][: record["n_other_leaves"]],
            record["leaves"][: record["n_leaves"]],
        )
        tree_of = self._objective.vocabulary.tree
        added = tuple([tree_of(tuple(sorted(leaves.tolist()))) for leaves in made if len(leaves)])
        new = [record["variance"]] if added else []
        if record["move"] == layout.MERGE:
            new = [variances[removed[0]]]
        elif record["move"] == layout.SPLIT:
            new.append(variances[removed[0]])
        variances = np.append(variances, new)
        variances[list(removed)] = 0.0
        return Change(removed, added, variances / (variances.sum() or 1.0)), variances

    def _report(self, record: layout.Record, energies: Sequence[tuple[str, float]] = ()) -> Jump:
        """Records must come in order, since each is told from the state that the last one left."""
        move, forest = self._moves[record["move"]], self._forest
        if obstacle := record["obstacle"]:
            return refusal(Impossible(move, layout.OBSTACLES[obstacle]), forest, self._weights)
        change, variances = self._change(record)
        error, penalty, prior, odds, jacobian, reference, log_uniform = record.item()[-7:]
        jump = Jump(
            move=move,
            accepted=bool(record["accepted"]),
            basis=DecidedBy.SCREENED if record["is_screened"] else DecidedBy.EXACT,
            forest=forest,
            before=self._weights,
            after=change.weights,
            removed=tuple([forest.trees[position] for position in change.removed]),
            added=change.added,
            terms=Terms(error, penalty, prior, 0.0, odds, jacobian, reference),
            log_uniform=log_uniform,
            energies=tuple(energies),
        )
        if jump.accepted:
            self._forest, self._weights = outcome(jump)
            self._variances = variances[variances > 0]
            for position in sorted(change.removed, reverse=True):
                del self._serials[position]
            self._serials += range(self._n_serials, self._n_serials + len(change.added))
            self._n_serials += len(change.added)
        return jump
