"""Replace a file whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from stageblame.values import Json


def save_json_lines(path: Path, rows: Iterable[Json]) -> None:
    save_atomically(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def save_atomically(path: Path, text: str) -> None:
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
