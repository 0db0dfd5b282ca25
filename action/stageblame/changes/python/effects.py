"""What importing modules did, by top-level statement."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field

from stageblame.changes.python.modules import Module, Statement
from stageblame.changes.python.objects import Frame

RUNS_AT_IMPORT = "it runs when the module is imported"
MAY_NOT_IMPORT = "it can stop the module from being imported"


@dataclass
class Effects:
    loaded: dict[Module, Frame] = field(default_factory=dict)
    order: list[Statement] = field(default_factory=list)
    """The statements, as each began."""
    readers: set[Statement] = field(default_factory=set)
    """Those whose result can depend on when they run."""
    everywhere: dict[Statement, str] = field(default_factory=dict)
    """Those that can affect any code in the process, and why."""
    unresolved: dict[Statement, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The names that each needs before anything has defined them."""
    changers: dict[Statement, dict[Statement, None]] = field(default_factory=lambda: defaultdict(dict))
    """For each statement, the others that change an object which it made."""
    registrations: dict[Statement, dict[Statement, None]] = field(default_factory=lambda: defaultdict(dict))
    """For each statement, the definitions decorated by a method of a library object which it made."""
    rebinders: dict[tuple[Module, str], dict[Statement, None]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """For each global, the statements that set it from inside a function or from another module."""

    def ordered(self) -> set[Statement]:
        """The statements that change state, so that it matters what runs before them and what after."""
        groups = [*self.changers.values(), *self.registrations.values(), *self.rebinders.values()]
        found = {statement for group in groups for statement in group}
        found.update(
            each for each in self.everywhere if not isinstance(each.node, ast.Import | ast.ImportFrom)
        )
        for module in self.loaded:
            for name, binders in module.binders.items():
                if len(binders) > 1 or "*" in module.binders or (module, name) in self.rebinders:
                    found.update(binders)
        return found
