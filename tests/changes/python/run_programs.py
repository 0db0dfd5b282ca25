"""Run programs for real: a line of JSON in for each, and a line of its targets' results out."""

import dataclasses  # noqa: F401  (imported once here, not in every fork)
import functools
import importlib.resources
import json
import logging  # noqa: F401
import os
import pkgutil  # noqa: F401
import random  # noqa: F401
import runpy  # noqa: F401
import sys
import types
from pathlib import Path

settings = {"model": "default"}


class Client:
    def __init__(self, key):
        self.headers = {"key": key}

    def ask(self, text):
        return text, self.headers, settings


class Graph:
    def __init__(self):
        self.nodes = {}

    def add_node(self, name, function):
        self.nodes[name] = function

    def node(self, function):
        self.add_node(function.__name__, function)
        return function

    def invoke(self):
        return [(name, function()) for name, function in self.nodes.items()]


class Loader:
    def __init__(self, folder):
        self.folder = Path(folder)

    def everything(self):
        return [path.read_text() for path in sorted(self.folder.rglob("*.txt"))]


def result_of(folder, target):
    os.chdir(folder)
    sys.path.insert(0, folder)
    module, _, name = target.partition(":")
    try:
        loaded = importlib.import_module(module)
    except Exception:  # noqa: BLE001
        return "does not import"
    try:
        return repr(functools.reduce(getattr, name.split("."), loaded)())
    except Exception:  # noqa: BLE001
        return "crashes"


def in_a_fork(folder, target):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.write(writing, result_of(folder, target).encode())
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        result = pipe.read()
    os.waitpid(child, 0)
    return result


if __name__ == "__main__":
    sys.modules["kit"] = types.SimpleNamespace(
        Client=Client, Graph=Graph, Loader=Loader, settings=settings, configure=settings.update
    )
    for line in sys.stdin:
        folder, targets = json.loads(line)
        print(json.dumps([in_a_fork(folder, target) for target in targets]), flush=True)
