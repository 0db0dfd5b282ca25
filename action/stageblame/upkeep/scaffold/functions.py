"""Python functions that call a model."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from stageblame.changes.paths import relative
from stageblame.changes.python.finder import Finder, Tree
from stageblame.changes.python.modules import Module, Statement
from stageblame.changes.python.syntax import Def, chain_of, last_name
from stageblame.changes.python.targets import origins
from stageblame.changes.repository import Revision
from stageblame.upkeep.scaffold.candidate import Candidate, is_product
from stageblame.upkeep.scaffold.inputs import Inputs, required

_MODEL_LIBRARY = re.compile(
    rb"^\s*(?:import|from) +(?:[\w. ]+, *)*(?:openai|anthropic|litellm|ollama|dspy|langchain|langgraph"
    rb"|llama_index|pydantic_ai|instructor|mistralai|cohere|groq|together|boto3"
    rb"|google(?:\.gen| import gen))",
    re.MULTILINE,
)
_SDK_CALL = re.compile(
    r"(completions|responses|messages|ChatCompletion)\.a?(create|parse|stream)$|generate_content(_async)?$"
    r"|^(litellm\.)?a?completion$|^ollama\.(chat|generate)$|chat\.complete$|\.(converse|invoke_model|run_sync)$"
    r"|(llm|chain|model|agent|prompt)\w*\.a?(invoke|run|predict|complete|chat)$",
    re.IGNORECASE,
)
_PREDICTORS = {"Predict", "ChainOfThought", "ReAct", "ProgramOfThought"}
_RUNS_ITS_ARGUMENT = {"map", "submit", "to_thread", "run_in_executor"}
_PROMPT_WORD = re.compile(r"prompt|messages|system|instruction|template", re.IGNORECASE)
_A_SENTENCE = re.compile(r"""["'][^"']*\w+ \w+ \w+""")


@dataclass(eq=False)
class _Function:
    statement: Statement
    node: Def
    calls: list[tuple["_Function", ast.Call]] = field(default_factory=list)
    runs: dict["_Function", None] = field(default_factory=dict)
    """Those that it calls, or has a pool or a thread call, in order."""
    asks: bool = False
    """Whether it calls a model itself."""


@dataclass(frozen=True)
class Code:
    stages: list[Candidate]
    orchestrator: str | None


def find_functions(revision: Revision, folder: str, import_paths: Sequence[str]) -> Code:
    finder = Finder(Tree(revision.files, revision.read), import_paths)
    functions = _call_graph(finder, _modules_near_a_model(revision, folder, finder))
    helpers = _helpers(functions)
    asking = [each for each in functions if each.asks or any(callee in helpers for callee, _ in each.calls)]
    stages = [each for each in asking if each not in helpers and each.node.name not in {"main", "__init__"}]
    chains = [each for each in functions if sum(callee in stages for callee in each.runs) > 1]
    runner = next((each for each in chains if required(each.node) and each not in stages), None)
    order = list((runner or chains[0]).runs) if chains else []
    stages.sort(key=lambda each: order.index(each) if each in order else len(order))
    return Code([_candidate(each, finder) for each in stages], _target(runner, finder)[0] if runner else None)


def _modules_near_a_model(revision: Revision, folder: str, finder: Finder) -> list[Module]:
    """Those that import a model's library, and those that name one of them. The rest are never parsed."""
    paths = [
        path for path in revision.under(folder) if path.endswith(".py") and is_product(relative(path, folder))
    ]
    texts = {path: revision.read(path) or b"" for path in paths}
    found = fresh = {path for path, text in texts.items() if _MODEL_LIBRARY.search(text)}
    while fresh:
        names = (path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2] for path in fresh)
        imports = re.compile(
            rf"^\s*(?:import|from) .*\b(?:{'|'.join(map(re.escape, names))})\b".encode(), re.MULTILINE
        )
        fresh = {path for path, text in texts.items() if path not in found and imports.search(text)}
        found = found | fresh
    return [finder.tree.module(path) for path in sorted(found)]


def _call_graph(finder: Finder, modules: list[Module]) -> list[_Function]:
    functions = {
        statement: _Function(statement, statement.node)
        for module in modules
        for top in module.statements
        for statement in [top, *(method for group in top.methods.values() for method in group)]
        if isinstance(statement.node, Def)
    }
    methods = [statement for statement in functions if statement.inside]
    for function in functions.values():
        calls = (node for node in ast.walk(function.node) if isinstance(node, ast.Call))
        for call in sorted(calls, key=lambda call: (call.end_lineno, call.end_col_offset)):
            callees = list(_callees(call.func, function.statement, methods, finder))
            handed = call.args if last_name(call.func) in _RUNS_ITS_ARGUMENT else []
            run = (each for node in handed for each in _callees(node, function.statement, methods, finder))
            function.runs |= {functions[each]: None for each in [*callees, *run] if each in functions}
            function.calls += [(functions[each], call) for each in callees if each in functions]
            function.asks |= not any(each in functions for each in callees) and _asks(call, function, callees)
    return list(functions.values())


def _callees(
    named: ast.expr, caller: Statement, methods: list[Statement], finder: Finder
) -> Iterator[Statement]:
    chain = chain_of(named)
    if caller.inside and len(chain) == 2 and chain[0] == "self" and chain[1] in caller.inside.methods:
        yield from caller.inside.methods[chain[1]]
        return
    for module, (name, *_) in origins(finder, caller.module, chain):
        yield from module.binders[name]
    if isinstance(named, ast.Attribute) and not _SDK_CALL.search(ast.unparse(named)):
        yield from (each for each in methods if each.binds[0] == named.attr)


def _asks(call: ast.Call, caller: _Function, callees: list[Statement]) -> bool:
    if _SDK_CALL.search(ast.unparse(call.func)):
        return True
    if last_name(call.func) in {"invoke", "ainvoke"}:
        return not re.search(r"graph|app|workflow|retriever|tool", ast.unparse(call.func), re.IGNORECASE)
    # A DSPy predictor is called like a function, and may be made in a global, in the class, or on the spot.
    owner = caller.statement.inside
    own = [owner.node] if owner and chain_of(call.func)[:1] == ("self",) else []
    makers = [call.func, *own, *(each.node for each in callees if not each.methods)]
    return any(last_name(node) in _PREDICTORS for maker in makers for node in ast.walk(maker))


def _helpers(functions: list[_Function]) -> set[_Function]:
    """Functions such as `ask(prompt)`, which send a prompt that their callers chose."""
    helpers: set[_Function] = set()
    while True:
        found = {
            callee
            for caller in functions
            for callee, call in caller.calls
            if (callee.asks or any(inner in helpers for inner, _ in callee.calls))
            and _takes_a_prompt(callee, call, caller)
        }
        if found == helpers:
            return helpers
        helpers = found


def _takes_a_prompt(callee: _Function, call: ast.Call, caller: _Function) -> bool:
    given = " ".join(ast.unparse(each) for each in [*call.args, *call.keywords])
    names = " ".join(each.arg for each in required(callee.node))
    # A function with no parameters is a demonstration, and the sentence that it passes is data.
    wrote_one = required(caller.node) and _A_SENTENCE.search(given)
    return bool(_PROMPT_WORD.search(f"{names} {given}") or wrote_one or callee.node.name.startswith("_"))


def _candidate(function: _Function, finder: Finder) -> Candidate:
    target, obstacle = _target(function, finder)
    owner, name = function.statement.inside, function.node.name
    if owner and name in {"forward", "aforward", "run", "invoke", "__call__"}:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", owner.label).lower()
    inputs = Inputs(finder, function.statement.module)
    example = inputs.example(function.node)
    if inputs.not_json:
        obstacle = f"its argument {inputs.not_json[0]} is not JSON; name a function that supplies it"
    return Candidate(name, {"python": target}, example, obstacle)


def _target(function: _Function, finder: Finder) -> tuple[str, str | None]:
    """How the config names it, and why that cannot work yet."""
    module, owner, name = function.statement.module, function.statement.inside, function.node.name
    # From the nearest import path that is not itself a package, so that relative imports work.
    roots = [root for root in finder.roots if not root or module.path.startswith(f"{root}/")]
    root = max(roots, key=lambda root: (f"{root}/__init__.py" not in finder.tree.files, len(root)))
    dotted = relative(module.path, root).removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    obstacle = None
    if not all(part.isidentifier() for part in dotted.split(".")):
        obstacle = (
            "its path is not a module name; add its folder to PYTHONPATH in `env`, and shorten `python`"
        )
    if not owner:
        return f"{dotted}:{name}", obstacle
    instance = next((each.binds[0] for each in module.statements if _makes(each, owner)), None)
    starts = [each.node for each in owner.methods.get("__init__", [])]
    if not instance and any(isinstance(each, Def) and required(each) for each in starts):
        obstacle = (
            f"{owner.label} needs arguments; make an instance in a module, and name `module:instance.{name}`"
        )
    return f"{dotted}:{instance or owner.label}.{name}", obstacle


def _makes(statement: Statement, owner: Statement) -> bool:
    match statement.node:
        case ast.Assign([ast.Name()], ast.Call(ast.Name(made))):
            return made == owner.label
    return False
