"""Outcomes by key: each is drawn once, saved as it arrives, and dropped when it is out of date."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Coroutine, Mapping
from typing import Any, NamedTuple

from stageblame.running.cache import Cache, Entry
from stageblame.running.outcomes import Answer, Failure, Outcome
from stageblame.running.usage import Usage

CONCLUSIVE = 200
"""A version that gives none of this many replies is gone, even if it once shared the load."""


class Drawn(NamedTuple):
    outcome: Outcome
    keep: bool
    files: str = ""
    source: str | None = None
    version: str | None = None


class Memo:
    def __init__(self, cache: Cache, usage: Usage) -> None:
        self._cache = cache
        self._usage = usage
        self.flights: dict[str, asyncio.Task[Drawn]] = {}
        self._served: dict[tuple[str, str], tuple[str | None, str | None]] = {}
        self._crashes: set[tuple[str, str]] = set()
        self._replies: defaultdict[str, Counter[str]] = defaultdict(Counter)

    async def get(
        self,
        key: str,
        draw: Callable[[], Coroutine[Any, Any, Drawn]],
        holds: Callable[[str], bool] = lambda _: True,
        *,
        paid: bool = True,
    ) -> Outcome:
        """`holds` says whether an answer made from some files is true of the caller's revision."""
        while True:
            for entry in self._cache.get(key):
                if holds(entry.files):
                    self._usage.cache_hits += paid
                    return self._serve(entry)
            if key not in self.flights:
                break
            # The flight may be another revision's, made from files that differ in ours.
            shared = await asyncio.shield(self.flights[key])
            if not shared.keep and holds(shared.files):
                return shared.outcome
        flight = self.flights[key] = asyncio.create_task(self._fly(key, draw))
        flight.add_done_callback(_retrieve)
        # Shielded, so that an answer that is paid for is saved even if nobody waits for it any more.
        return (await asyncio.shield(flight)).outcome

    def lost_again(self, key: str) -> bool:
        """Record that a call was given up, and say whether that has happened to it before."""
        known = self._cache.recall(f"lost {key}")
        self._cache.note(f"lost {key}", True)
        return bool(known)

    def expire_superseded(self) -> bool:
        seen = defaultdict(set, {source: set(replies) for source, replies in self._replies.items()})
        # A shard or a killed run may have been the one to meet the new version.
        for source, version in set(self._served.values()):
            if source and version:
                seen[source].add(version)
        gone = {
            (source, version)
            for source, versions in seen.items()
            for version in superseded(self._cache.versions(source), versions, self._replies[source])
        }
        for source, version in gone:
            self._cache.drop_version(source, version)
        stale = [entry for entry, origin in self._served.items() if origin in gone]
        for entry in stale:
            del self._served[entry]
        return bool(stale)

    def expire_served(self) -> None:
        self._cache.drop(self._served)
        self._served.clear()

    def expire_crashes(self) -> None:
        self._cache.drop(self._crashes)
        self._crashes.clear()

    async def _fly(self, key: str, draw: Callable[[], Coroutine[Any, Any, Drawn]]) -> Drawn:
        try:
            drawn = await draw()
        finally:
            del self.flights[key]
        if drawn.source and drawn.version:
            self._replies[drawn.source][drawn.version] += 1
        if not drawn.keep:
            return drawn
        entry = Entry(
            key, _encode(drawn.outcome), drawn.files, drawn.source, drawn.version, self._cache.started
        )
        if not self._cache.add(entry):
            entry = next((first for first in self._cache.get(key) if first.files == entry.files), entry)
        return drawn._replace(outcome=self._serve(entry))

    def _serve(self, entry: Entry) -> Outcome:
        if entry.created < self._cache.started:
            self._served[entry.key, entry.files] = (entry.source, entry.version)
        if "kind" not in entry.value:
            return Answer(**entry.value)
        if entry.value["kind"] in ("crash", "timeout"):
            self._crashes.add((entry.key, entry.files))
        return Failure(**entry.value)


def superseded(
    spans: Mapping[str, tuple[float, float]], seen: Collection[str], replies: Counter[str]
) -> Collection[str]:
    """The cached versions that are gone, given those `seen` in this run's answers, cached or fresh.

    Versions whose times overlap are being served side by side, and a few replies prove nothing.
    """
    newest_began = max((spans[version][0] for version in seen if version in spans), default=0)
    return [
        version
        for version, (_, last) in spans.items()
        if version not in replies and (last < newest_began or replies.total() >= CONCLUSIVE)
    ]


def _encode(outcome: Outcome) -> dict[str, Any]:
    return {name: getattr(outcome, name) for name in outcome.__match_args__}


def _retrieve(flight: asyncio.Task[Drawn]) -> None:
    """Keep asyncio from logging the error of a flight whose waiters have left."""
    if not flight.cancelled():
        flight.exception()
