"""TOML text to values, with the likely cause of a fault."""

import tomli

from stageblame.errors import InputError
from stageblame.reading import TooDeep, bad_syntax, too_deep
from stageblame.values import Json

_SYNTAX_FIXES = {
    "Invalid value": "Put text in straight quotes, and write true and false in lower case",
    "Unescaped": "Write paths with /, or put the text in single quotes",
    "Invalid hex value": "Write paths with /, or put the text in single quotes",
    "Cannot overwrite": "Set each key once, and start each stage with [[stages]]",
    "Cannot declare": "Declare each table once, and start each stage with [[stages]]",
}


def parse_toml(text: str, path: str) -> Json:
    try:
        tables = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        fixes = (fix for start, fix in _SYNTAX_FIXES.items() if error.msg.startswith(start))
        problem = f"not valid TOML at column {error.colno}: {error.msg}"
        fix = next(fixes, "Correct the syntax")
        raise bad_syntax(text, error.lineno, problem, fix).at(path, error.lineno) from None
    except RecursionError:
        raise TooDeep().at(path, None) from None
    except ValueError:
        raise InputError(path, None, "a number has too many digits", "Put it in quotes") from None
    if too_deep(tables):
        raise TooDeep().at(path, None)
    return tables
