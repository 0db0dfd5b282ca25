"""Detection by symbol, on programs held in memory."""

import textwrap

from stageblame.changes.python.reach import Sources
from stageblame.values import digest


def sources(files, import_paths=("",), cwd=""):
    blobs = {path: digest(text) for path, text in files.items()}
    return Sources(blobs, lambda path: textwrap.dedent(files[path]).encode(), import_paths, cwd)


def fingerprints(found, target, stop_at=()):
    return {(each.path, each.symbol): each.fingerprint for each in found.reach(target, stop_at)}


def marked(base, head, targets):
    before, after = sources(base), sources(head)
    return [target for target in targets if fingerprints(before, target) != fingerprints(after, target)]


def reimported(base, head, targets):
    before, after = sources(base), sources(head)
    return [target for target in targets if before.imported(target) != after.imported(target)]
