"""Ordinary code: an edit marks the stages that it can affect, and no others."""

import pytest

from tests.changes.python.programs import fingerprints, marked, sources

A, B = "app:a", "app:b"

SDK = '''
    """Support prompts."""
    import logging
    import os
    from dotenv import find_dotenv, load_dotenv
    from openai import OpenAI

    _ = load_dotenv(find_dotenv())
    logging.basicConfig(level=logging.INFO)
    logger = logging.getLogger(__name__)
    client = OpenAI(api_key=os.getenv("KEY"))
    TONE = "Be kind."
    PROMPT_A = f"{TONE} Classify this."
    PROMPT_B = "{} Draft a reply.".format(TONE)
    logger.info("loaded %s and %s", PROMPT_A, PROMPT_B)

    def ask(prompt):
        return client.chat.completions.create(messages=[{"role": "user", "content": prompt}])

    def a(message):
        return ask(PROMPT_A + message)

    def b(a):
        return ask(PROMPT_B + a["a"])

    def run(message):
        return b(a(message))

    if __name__ == "__main__":
        print(run("hello"))
'''
GRAPH = """
    from langgraph.graph import END, StateGraph
    from langchain_openai import ChatOpenAI
    from langchain_core.prompts import ChatPromptTemplate
    from typing import TypedDict

    class State(TypedDict):
        text: str

    USAGE = {"calls": 0}
    llm = ChatOpenAI(model="small")
    chain_a = ChatPromptTemplate.from_template("Classify this.") | llm.with_structured_output(State)
    chain_b = ChatPromptTemplate.from_template("Draft a reply.") | llm

    def a(state: State):
        USAGE["calls"] += 1
        return chain_a.invoke(state)

    def b(state: State):
        USAGE["calls"] += 1
        return chain_b.invoke(state)

    builder = StateGraph(State)
    builder.add_node("a", a).add_node("b", b)
    builder.add_conditional_edges("a", lambda state: "b" if state else END)
    graph = builder.compile()

    def run(state):
        return graph.invoke(state)
"""
DSPY = '''
    import dspy

    dspy.configure(lm=dspy.LM("openai/small"))

    class Classify(dspy.Signature):
        """Classify this."""
        text: str = dspy.InputField()

    class Draft(dspy.Signature):
        reply: str = dspy.OutputField(desc="Draft a reply.")

    class Step(dspy.Module):
        def __init__(self, signature):
            super().__init__()
            self.predict = dspy.Predict(signature)

        def forward(self, text):
            return self.predict(text=text)

    a = Step(Classify)
    b = Step(Draft)

    def run(text):
        return b(a(text))
'''
DECORATED = """
    import functools
    from fastapi import FastAPI
    from tenacity import retry

    api = FastAPI()
    CALLS = []

    STEPS = {}

    def step(function):
        STEPS[function.__name__] = function
        return function

    def logged(level):
        def decorate(function):
            @functools.wraps(function)
            def wrapper(*args):
                CALLS.append(level)
                return function(*args)
            return wrapper
        return decorate

    @api.post("/a")
    @retry(stop=3)
    @step
    @logged("info")
    def a(text):
        return "Classify this."

    @api.post("/b")
    @step
    @logged("info")
    def b(text):
        return "Draft a reply."

    def run(text):
        return b(a(text))
"""
LAZY_CLIENT = """
    from dotenv import load_dotenv
    from lib import Agent, Model

    _model = None

    def model():
        global _model
        if _model is None:
            load_dotenv()
            _model = Model()
        return _model

    a = Agent(model(), "Classify this.")
    b = Agent(model(), "Draft a reply.")

    def run(text):
        return b(a(text))
"""
STYLES = {"sdk": SDK, "graph": GRAPH, "dspy": DSPY, "decorated": DECORATED, "lazy client": LAZY_CLIENT}
in_each_style = pytest.mark.parametrize("source", STYLES.values(), ids=STYLES)


def marked_by(source, old, new, targets=(A, B)):
    assert old in source
    return marked({"app.py": source}, {"app.py": source.replace(old, new)}, targets)


def wiring(source, stages=(A, B), target="app:run"):
    return fingerprints(sources({"app.py": source}), target, stages)


@in_each_style
def test_editing_one_prompt_marks_one_stage(source):
    assert marked_by(source, "Classify this.", "Sort this.") == [A]
    assert marked_by(source, "Draft a reply.", "Write back.") == [B]


@in_each_style
def test_editing_a_prompt_is_not_an_edit_to_the_orchestrator(source):
    assert wiring(source) == wiring(source.replace("Classify this.", "Sort this."))


def test_editing_the_graph_changes_the_orchestrator_and_no_stage():
    assert marked_by(GRAPH, '"b" if state', '"a" if state') == []
    assert wiring(GRAPH) != wiring(GRAPH.replace('"b" if state', '"a" if state'))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Be kind.", "Be brief.", [A, B]),
        ("logging.INFO", "logging.DEBUG", [A, B]),
        ('TONE = "Be kind."', "TONE = (  # shared\n    'Be kind.')", []),
        ("Support prompts.", "Our prompts.", []),
        ('run("hello")', 'run("goodbye")', []),
        ("import os\n", "import os, json\n    from typing import Any\n", []),
        ("import os\n", "import os\n    from typing import Anything\n", [A, B]),
        ("def run(message):", "def run(message: Undefined):", [A, B]),
        ("return b(a(message))", "return await b(a(message))", [A, B]),
        ("find_dotenv, load_dotenv", "load_dotenv, find_dotenv", []),
        ("    def a(message):\n", '    def a(message):\n        """Sort."""\n', [A]),
    ],
)
def test_which_stages_an_edit_to_a_shared_module_marks(old, new, expected):
    assert marked_by(SDK, old, new) == expected


def test_moving_a_function_marks_nothing():
    first, second = "def a():\n    return 1\n", "def b():\n    return a()\n"

    assert marked({"app.py": first + second}, {"app.py": second + first}, [A, B]) == []


def test_methods_of_one_class_are_told_apart():
    source = """
        class Bot:
            def ask(self, text):
                return text
            def a(self):
                return self.ask("Classify this.")
            def b(self):
                return self.ask("Draft a reply.")
            def run(self):
                return self.a() + self.b()
        bot = Bot()
    """
    stages = ["app:bot.a", "app:Bot.b"]
    edited = source.replace("Classify this.", "Sort this.")

    assert marked_by(source, "Classify this.", "Sort this.", stages) == ["app:bot.a"]
    assert marked_by(source, "return text", "return text.strip()", stages) == stages
    assert wiring(source, stages, "app:bot.run") == wiring(edited, stages, "app:bot.run")


def test_the_predictors_of_one_dspy_module_are_told_apart():
    source = """
        import dspy
        class Classify(dspy.Signature):
            "Classify this."
        class Triage(dspy.Module):
            def __init__(self):
                super().__init__()
                self.a = dspy.Predict(Classify)
                self.b = dspy.ChainOfThought("text -> reply")
            def forward(self, text):
                return self.b(self.a(text))
        triage = Triage()
    """
    stages = ["app:triage.a", "app:triage.b"]
    edited = source.replace("Classify this.", "Sort this.")

    assert marked_by(source, "Classify this.", "Sort this.", stages) == ["app:triage.a"]
    assert marked_by(source, "-> reply", "-> answer", [*stages, "app:triage"]) == [
        "app:triage.b",
        "app:triage",
    ]
    assert wiring(source, stages, "app:triage") == wiring(edited, stages, "app:triage")


def test_a_stage_named_through_a_re_export_stops_the_orchestrator():
    files = {
        "pkg/__init__.py": "from .steps import a",
        "pkg/steps.py": "def a(): return 'Classify'",
        "app.py": "from pkg.steps import a\ndef run(): return a()",
    }

    assert ("pkg/steps.py", "a") in fingerprints(sources(files), "app:run")
    assert ("pkg/steps.py", "a") not in fingerprints(sources(files), "app:run", ["pkg:a"])


def test_prompt_files_loaded_through_one_helper_are_told_apart():
    files = {
        "app.py": """
            from pathlib import Path
            FOLDER = Path(__file__).parent / "prompts"
            def load(name):
                return (FOLDER / f"{name}.md").read_text()
            PROMPT_A = load("classify")
            def a(state):
                return PROMPT_A + state.get("prompts")
            def b(state):
                with open(state["log"], "a") as log:
                    log.write(load("draft"))
        """,
        "prompts/classify.md": "Classify",
        "prompts/draft.md": "Draft",
        "README.md": "Read me",
    }

    assert marked(files, files | {"prompts/classify.md": "Sort"}, [A, B]) == [A]
    assert marked(files, files | {"prompts/draft.md": "Write"}, [A, B]) == [B]
    assert marked(files, files | {"README.md": "Hello"}, [A, B]) == []
