"""Start a worker on the socket whose number is the one argument. Run by path, not with `-m`."""

import sys

if __name__ == "__main__":  # `multiprocessing` runs this file again in the user's own subprocesses
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]  # this folder, whose modules would shadow the user's

    import importlib
    import types

    package = sys.modules["_stageblame_worker"] = types.ModuleType("_stageblame_worker")
    package.__path__ = [__file__.removesuffix("__main__.py")]
    importlib.import_module("_stageblame_worker.server").main(int(sys.argv.pop()))
