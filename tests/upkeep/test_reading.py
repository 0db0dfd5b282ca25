import csv
import gzip
import io
import json
from pathlib import Path

import pytest

from tests.upkeep.desk import record, rows, sample, set_up

TRACES = Path(__file__).parent / "traces"
LEDGER = rows(TRACES / "ledger.jsonl")


def langfuse(row):
    """In the field names of its API, with a call as its decorator records one."""
    return {
        "traceId": row["run"],
        "type": "SPAN",
        "name": row["stage"].replace("output", "answer"),
        "parentObservationId": None if row["stage"] == "output" else "root",
        "input": {"args": [], "kwargs": row["input"]},
        "output": row["output"],
        "level": "ERROR" if "error" in row else "DEFAULT",
    }


def langfuse_blob(row):
    """In the field names of its bulk export, where every value is text."""
    span = langfuse(row)
    return {
        "trace_id": row["run"],
        "type": "SPAN",
        "name": span["name"],
        "parent_observation_id": span["parentObservationId"] or "",
        "input": json.dumps(row["input"]),
        "output": "" if row["output"] is None else json.dumps(row["output"]),
        "level": span["level"],
    }


def langsmith(row):
    return {
        "trace_id": row["run"],
        "run_type": "chain",
        "name": row["stage"].replace("output", "answer"),
        "parent_run_id": None if row["stage"] == "output" else "root",
        "inputs": row["input"],
        "outputs": row["output"] if isinstance(row["output"], dict) else {"output": row["output"]},
        "error": row.get("error"),
    }


def langsmith_trees():
    for root in (row for row in LEDGER if row["stage"] == "output"):
        children = [langsmith(row) for row in LEDGER if row["run"] == root["run"] and row is not root]
        yield langsmith(root) | {"child_runs": children}


def lines(entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries).encode()


def table(entries):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(entries[0]))
    writer.writeheader()
    writer.writerows(entries)
    return text.getvalue().encode()


OTLP, OPENINFERENCE = (TRACES / "opentelemetry.json").read_bytes(), TRACES / "openinference.jsonl"
FORMS = {
    "OpenTelemetry": OTLP,
    "OpenTelemetry, indented": json.dumps(json.loads(OTLP), indent=2).encode(),
    "OpenTelemetry, wrapped": OTLP.replace(b"[{", b"[\n{", 3),
    "OpenInference": OPENINFERENCE.read_bytes(),
    "OpenInference, from the console": "\n".join(
        json.dumps(s, indent=4) for s in rows(OPENINFERENCE)
    ).encode(),
    "Langfuse API": json.dumps({"data": [*map(langfuse, LEDGER)], "meta": {}}).encode(),
    "Langfuse export, gzip": gzip.compress(lines(map(langfuse_blob, LEDGER))),
    "Langfuse CSV": table([*map(langfuse_blob, LEDGER)]),
    "LangSmith": lines(map(langsmith, reversed(LEDGER))),
    "LangSmith, among other work": lines(
        map(langsmith, [{"run": "x", "stage": "output", "input": {}, "output": 1}, *LEDGER])
    ).replace(b'"answer", "parent_run_id": null, "inputs": {}', b'"billing job", "inputs": {"day": 1}'),
    "LangSmith trees in a list": json.dumps([*langsmith_trees()]).encode(),
    "ledger from Windows": b"\xef\xbb\xbf\r\n" + lines(LEDGER).replace(b"\n", b"\r\n\r\n"),
    "ledger as a list": json.dumps(LEDGER, indent=1).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_format_gives_the_same_fixtures_as_the_ledger(project, form):
    set_up(project)
    project.write({"export": FORMS[form], "ledger.jsonl": LEDGER})
    for target, count in ((["--stage", "classify"], 5), (["--stage", "draft"], 4), (["--integration"], 5)):
        for name in ("export", "ledger.jsonl"):
            assert sample(project, *target, ledger=name, out=f"{name}.{target[-1]}.jsonl").exit_code == 0
        drawn = rows(Path(f"export.{target[-1]}.jsonl"))
        assert drawn == rows(Path(f"ledger.jsonl.{target[-1]}.jsonl"))
        assert len(drawn) == count
    assert {"message": "Write to person1@example.com about the bill", "tier": "basic"} in [
        c["input"] for c in drawn
    ]


def test_a_list_longer_than_one_read_loses_no_entry(project):
    set_up(project)
    records = [record(n, message=f"{n} " + 'é"]} ' * 4000) for n in range(100)]
    project.write({"ledger.jsonl": json.dumps(records, indent=1)})
    sample(project, "--no-redact", size=100)
    assert len(rows(Path("new.jsonl"))) == 100


def test_spans_with_other_names_are_listed_and_a_setting_maps_them(project):
    set_up(project)
    project.write({"ledger.jsonl": OPENINFERENCE.read_bytes().replace(b'"classify"', b'"triage"')})
    refused = sample(project)
    assert refused.exit_code == 2
    assert (
        "nothing in it is named `classify`. It has `triage` (6), `answer` (6), `draft` (5)" in refused.stderr
    )
    project.edit("stageblame.toml", 'name = "classify"', 'name = "classify"\nspan = "triage"')
    assert sample(project).exit_code == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"input": None}, "have no input"),
        ({"type": "GENERATION", "input": [{"role": "user", "content": "Classify: hi"}]}, "the old prompt"),
    ],
)
def test_spans_that_cannot_be_replayed_name_the_cause(project, change, cause):
    set_up(project)
    project.write({"ledger.jsonl": [langfuse(row) | change for row in LEDGER]})
    assert cause in sample(project).stderr
    assert not Path("new.jsonl").exists()


WHOLE = lines([record(1), record(2)])


@pytest.mark.parametrize(
    "data",
    [
        WHOLE + b'{"run": "r3", "stage": "classify", "inp',
        WHOLE + '{"run": "é'.encode()[:-1],
        WHOLE + b'{"run": "r3", "sta\n' + lines([record(1)]),
        lines([record(1)] * 2) + b'{"run": "r3", "sta' + lines([record(2)]),
        gzip.compress(WHOLE + lines([record(3, message="".join(map(str, range(2000))))]))[:-500],
        b"[" + WHOLE.replace(b"\n", b",\n") + b'{"run": ',
    ],
    ids=["last line", "inside a character", "before a restart", "joined to the next", "gzip", "list"],
)
def test_a_cut_off_line_is_reported_and_skipped(project, data):
    set_up(project)
    project.write({"ledger.jsonl": data})
    assert sample(project).stderr == "ledger.jsonl:3: the line is cut off, and was skipped.\n"
    assert len(rows(Path("new.jsonl"))) == 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (WHOLE + b"{'run': 1}\n" + WHOLE, "ledger.jsonl:3: not valid JSON at column 2"),
        (
            WHOLE + b'{"run": 1, "stage": "classify", "Input": 1}',
            "ledger.jsonl:3: the record has no `input`. Change",
        ),
        (WHOLE + b"[1]\n", "ledger.jsonl:3: this is neither"),
        (WHOLE + b'{"resourceSpans": [1]}\n', "ledger.jsonl:3: a span is malformed"),
        (WHOLE + b'{"input": ' + b"[" * 5000 + b"]" * 5000 + b"}", "ledger.jsonl:3: a value is nested"),
        (lines([record(1) | {"grades": {"tone": 4}}]), "ledger.jsonl:1: the grades are not fractions"),
        (b'[\n{"run": 1,,}]', "ledger.jsonl:2: not valid JSON"),
        (WHOLE.decode().encode("utf-16"), "not UTF-8"),
        (b"PAR1\x00", "Parquet"),
        (b"", "holds no records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_ledger_names_the_place_and_the_cause(project, data, message):
    set_up(project)
    project.write({"ledger.jsonl": data})
    result = sample(project)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(("mime_type", "label"), [("application/json", 42), ("text/plain", "42")])
def test_a_spans_mime_type_says_whether_digits_are_a_number(project, mime_type, label):
    set_up(project)
    attributes = {"input.value": "Hi", "output.value": "42", "output.mime_type": mime_type}
    project.write(
        {"ledger.jsonl": [{"name": "draft", "context": {"trace_id": "t"}, "attributes": attributes}]}
    )
    sample(project, "--stage", "draft")
    assert [case["proposed"] for case in rows(Path("new.jsonl"))] == [label]


def test_the_older_genai_attributes_are_read(project):
    set_up(project)
    content = {"gen_ai.prompt": '{"category": "billing"}', "gen_ai.completion": "Sorry"}
    attributes = [{"key": key, "value": {"stringValue": text}} for key, text in content.items()]
    span = {"traceId": "t", "name": "draft", "attributes": attributes}
    project.write({"ledger.jsonl": [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}]})
    sample(project, "--stage", "draft")
    [case] = rows(Path("new.jsonl"))
    assert (case["input"], case["proposed"]) == ({"category": "billing"}, "Sorry")
