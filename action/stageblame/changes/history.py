"""Finding commits, and fetching those that a shallow clone lacks. No ref is ever written."""

import re
from time import sleep

from stageblame.changes.git import Git
from stageblame.changes.ownership import handing_back
from stageblame.errors import StageblameError

COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
DEPTHS = (50, 1000, 2**31 - 1)  # git reads the last as "all of it"
PAUSES = (1, 3, 9)
_PASSING_FAULT = re.compile(
    r"(error:|HTTP) (429|5\d\d)|timed out|too slow|connection reset|empty reply|early EOF", re.IGNORECASE
)


class History:
    def __init__(self, git: Git) -> None:
        self._git = git

    def find(self, rev: str) -> str | None:
        """The commit's id, if this clone has it."""
        found = self._git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{rev}^{{commit}}")
        return found if found and COMMIT_ID.fullmatch(found) else None

    def commit(self, rev: str) -> str:
        found = self.find(rev) or self.find(f"origin/{rev}") or self._from_origin(rev)
        if found is None:
            raise StageblameError(
                f"Cannot find the revision {rev!r}. Check its name, or fetch it. "
                "After a force-push, give a commit that still exists."
            )
        return found

    def default_branch(self) -> str:
        """The commit at its tip."""
        found = next(filter(None, map(self.find, DEFAULT_BRANCHES)), None) or self._from_origin("HEAD")
        if found is None:
            raise StageblameError(
                "Cannot find the default branch: there is no origin/HEAD, main or master. "
                "Say what to compare with, using --base."
            )
        return found

    def merge_base(self, a: str, b: str) -> str:
        tips = self.commit(a), self.commit(b)
        for depth in DEPTHS:
            # Where history is cut short of the fork, git finds no merge base, or too old a one.
            cut = self._boundary()
            cut = cut and cut.intersection(self._git.run("rev-list", "...".join(tips)).split())
            if not cut:
                break
            self._fetch(f"the history of {a} and {b}", f"--depth={depth}", "origin", *sorted(cut))
        found = self._git.ask("merge-base", *tips)
        if found is None:
            raise StageblameError(f"{a} and {b} share no history. Say what to compare with, using --base.")
        return found

    def _from_origin(self, rev: str) -> str | None:
        if "origin" not in self._git.run("remote").split():
            return None
        boundary = self._boundary()
        if ancestry := re.fullmatch(r"([^~^]+)((?:[~^]\d*)+)", rev):
            tip, steps = self.commit(ancestry[1]), ancestry[2]
            if boundary := self._boundary():
                depth = 1 + sum(int(count or 1) for count in re.findall(r"[~^](\d*)", steps))
                self._fetch(rev, f"--depth={depth}", "origin", *sorted(boundary))
            return self.find(tip + steps)
        commit = rev if COMMIT_ID.fullmatch(rev) else self._advertised(rev.removeprefix("origin/"))
        if commit and not self.find(commit):
            self._fetch(rev, *(["--depth=1"] if boundary else []), "origin", commit)
        return commit and self.find(commit)

    def _advertised(self, name: str) -> str | None:
        wanted = (name, f"refs/heads/{name}", f"refs/tags/{name}")
        lines = self._ask_origin("ls-remote", "--", "origin", *wanted).splitlines()
        return next((commit for commit, ref in map(str.split, lines) if ref in wanted), None)

    def _boundary(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        shallow = self._git.path("shallow")
        return set(shallow.read_text().split()) if shallow.exists() else set()

    def _fetch(self, what: str, *args: str) -> None:
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
        try:
            with handing_back(self._git.path("objects").parent):
                self._ask_origin("fetch", *quietly, *args)
        except StageblameError as error:
            raise StageblameError(
                f"This clone lacks {what}, and origin did not supply it. If it was force-pushed away, give "
                f"a commit that still exists; otherwise clone the full history (fetch-depth: 0). {error}"
            ) from error

    def _ask_origin(self, *args: str) -> str:
        """Left to itself, git gives up on one bad reply, and waits for ever on a silent server."""
        git = self._git.with_env(GIT_HTTP_LOW_SPEED_LIMIT="1", GIT_HTTP_LOW_SPEED_TIME="120")
        for pause in PAUSES:
            try:
                return git.run(*args)
            except StageblameError as error:
                if not _PASSING_FAULT.search(str(error)):
                    raise
            sleep(pause)
        return git.run(*args)
