import csv
import io
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from stageblame.datasets import read
from stageblame.datasets.case import Case
from stageblame.errors import InputError

ROWS = [
    {
        "id": "7",
        "input": {"message": 'Why "twice", José?\n{{ 請求 }}', "country": "no", "renews": "2026-03-01"},
        "expect": {"category": "billing", "confidence_min": 0.6},
        "critical": True,
        "tags": ["vip", "eu"],
    },
    {"id": "c-2", "input": {"message": "42", "country": None, "renews": "2026-12-25"}},
]
CASES = (Case("7", ROWS[0]["input"], ROWS[0]["expect"], True, ("vip", "eu")), Case("c-2", ROWS[1]["input"]))
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
YAML = """\
- id: 7
  input:
    message: |-
      Why "twice", José?
      {{ 請求 }}
    country: no
    renews: 2026-03-01
  expect: {category: billing, confidence_min: .6}
  critical: yes
  tags: [vip, eu]
- id: c-2
  input: {message: "42", country: ~, renews: 2026-12-25}
"""
CSV = """\
id,input.message,input.country,input.renews,expect.category,expect.confidence_min,critical,tags
7,"Why ""twice"", José?
{{ 請求 }}",no,2026-03-01,billing,0.6,TRUE,"vip, eu"
c-2,42,,2026-12-25,,,,
"""


def cases(text, suffix):
    return read.read_cases(text.encode(), f"set.{suffix}")


def inputs(text, suffix):
    return [case.input for case in cases(text, suffix)]


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def with_json_cells(rows):
    keys = ["input", "expect", "critical", "tags"]
    body = [[row["id"], *(json.dumps(row[key]) if key in row else "" for key in keys)] for row in rows]
    return table([["id", *keys], *body])


CSV_CELLS = list(csv.reader(io.StringIO(CSV)))
FILES = {
    "lines.jsonl": JSONL,
    "numeric id.jsonl": JSONL.replace('"7"', "7"),
    "float id.jsonl": JSONL.replace('"7"', "7.0"),
    "blank lines.NDJSON": "\n" + JSONL.replace("\n", "\n \n"),
    "list.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"note": "cases", "cases": ROWS}),
    "list.yaml": YAML,
    "wrapped.yml": "cases:\n" + YAML,
    "documents.yaml": yaml.safe_dump_all(ROWS),
    "columns.csv": CSV,
    "json cells.csv": with_json_cells(ROWS),
    "tabs.tsv": table(CSV_CELLS, "\t"),
    "decimal commas.csv": "sep=;\n" + table(CSV_CELLS, ";").replace("0.6", "0,6"),
    "title.csv": "Input cases, March\n\n" + CSV,
    "header case and spaces.csv": CSV.replace("id,input.message,", " ID , Input.message ,"),
    "empty rows and columns.csv": table([["", *row, ""] for row in CSV_CELLS] + [[""] * 10]),
    "repeated header.csv": table([*CSV_CELLS[:2], CSV_CELLS[0], CSV_CELLS[2]]),
    "short row.csv": CSV.replace(",,,,", ",,"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_a_set_gives_the_same_cases(name):
    text = FILES[name].replace("\r\n", "\n")
    assert read.read_cases(text.encode(), name) == CASES
    assert read.read_cases(text.replace("\n", "\r\n").encode("utf-8-sig"), name) == CASES


@pytest.mark.parametrize(
    ("name", "lines"),
    [("blank lines.NDJSON", [2, 4]), ("list.json", [2, 19]), ("wrapped.yml", [2, 12]), ("title.csv", [4, 6])],
)
def test_each_case_knows_its_line(name, lines):
    assert [case.line for case in read.read_cases(FILES[name].encode(), name)] == lines


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(JSON_VALUES)
def test_any_value_survives_every_format(value):
    rows = [{"id": "a", "input": {"value": value}}]
    texts = {
        "jsonl": json.dumps(rows[0], ensure_ascii=False),
        "json": json.dumps(rows, ensure_ascii=False),
        "yaml": yaml.safe_dump(rows, default_style='"', sort_keys=False),
        "csv": with_json_cells(rows),
    }
    for suffix, text in texts.items():
        assert json.dumps(inputs(text, suffix)) == json.dumps([{"value": value}])


def test_a_csv_with_one_input_column_reads_as_its_twin():
    twin = '{"input": "Is it late; or not?"}\n{"input": "Yes, it is"}\n{"input": "42"}'
    assert cases('input\nIs it late; or not?\n"Yes, it is"\n42\n', "csv") == cases(twin, "jsonl")


def test_ids_that_are_left_out_survive_sorting_and_stay_distinct():
    first, again, other = cases("input\na\na\nb", "csv")
    assert first.id != again.id
    assert [case.id for case in cases("input\nb\na", "csv")] == [other.id, first.id]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2.5", "", "null"], [1, -2.5, None, None]),
        (["TRUE", "False"], [True, False]),
        (["12345", "54321", "01234"], ["12345", "54321", "01234"]),
        (["true", "[urgent] help", "{{ name }}"], ["true", "[urgent] help", "{{ name }}"]),
        (['"Hi"', " padded ", "null", '""', "[1]"], ['"Hi"', " padded ", None, "", [1]]),
        (["1", "2", '"n/a"'], [1, 2, "n/a"]),
        (["x" * 200_000], ["x" * 200_000]),
    ],
    ids=["numbers", "booleans", "postcodes", "text", "json among text", "quoted text", "long"],
)
def test_a_csv_column_is_typed_as_a_whole(cells, values):
    text = table([["id", "input.a.b"], *enumerate(cells)])
    assert json.dumps(inputs(text, "csv")) == json.dumps([{"a": {"b": value}} for value in values])


def test_yaml_keeps_as_text_what_only_looks_like_something_else():
    assert inputs("- input: [no, On, 007, 1:30, 1_000, 0x1F, .nan, !!str 5, +5, 1e3, {1: x}]", "yaml") == [
        ["no", "On", "007", "1:30", "1_000", "0x1F", ".nan", "5", 5, 1000.0, {"1": "x"}]
    ]


def test_yaml_anchors_and_merges_are_written_out():
    text = "shared: &account {tier: gold, seats: 1}\ncases:\n- input: {<<: *account, seats: 2}"
    assert inputs(text, "yaml") == [{"tier": "gold", "seats": 2}]


def test_other_keys_are_kept():
    [case] = cases('{"id": "a", "input": 1, "expect": 2, "expected_by": "May", "stage": "s"}', "jsonl")
    assert case.extra == {"expected_by": "May", "stage": "s"}


GOOD = '{"id": "a", "input": 1}\n'


@pytest.mark.parametrize(
    ("suffix", "text", "line", "words"),
    [
        ("jsonl", GOOD + '{"id": "b", "input": ', 2, "one whole case on each line"),
        ("jsonl", GOOD + GOOD, 2, "`a` is repeated from line 1"),
        ("jsonl", '{"id": 1, "input": 1}\n{"id": "1", "input": 2}', 2, "`1` is repeated"),
        ("jsonl", GOOD + '{"input": 1}', 2, "no `id`"),
        ("jsonl", GOOD + '{"id": "b"}', 2, "no `input`"),
        ("jsonl", GOOD + "[1]", 2, "must be an object"),
        ("jsonl", '{"id": 1.10, "input": 1}', 1, "Put it in quotes"),
        ("jsonl", '{"input": 1, "expected": 2}', 1, "Change it to `expect`"),
        ("jsonl", '{"input": 1, "expected_output": 2}', 1, "Change it to `expect`"),
        ("jsonl", '{"input": 1, "except": 2}', 1, "Change it to `expect`"),
        ("jsonl", '{"input": 1, "critcal": true}', 1, "Change it to `critical`"),
        ("jsonl", '{"input": 1, "Critical": true}', 1, "Change it to `critical`"),
        ("jsonl", '{"inputs": 1}', 1, "Change it to `input`"),
        ("jsonl", '{"input": 1, "critical": "very"}', 1, "Write true or false"),
        ("jsonl", '{"input": 1, "tags": {"a": 1}}', 1, "list of words"),
        ("jsonl", '{"input": 1, "expect": 2, "expect": 3}', 1, "`expect` appears twice"),
        ("jsonl", '{"input": NaN}', 1, "Write null"),
        ("jsonl", '{"input": "\\ud83d"}', 1, "half of a character"),
        ("jsonl", '{"input": 1,}', 1, "comma"),
        ("jsonl", "{'input': 1}", 1, "JSON, not Python"),
        ("jsonl", "// cases\n" + GOOD, 1, "Remove the comment"),
        ("jsonl", "```json\n" + GOOD, 1, "code fence"),
        ("jsonl", "[\n" + GOOD + "]", 1, "name the file .json"),
        ("jsonl", "version https://git-lfs.github.com/spec/v1\n", 1, "Git LFS pointer"),
        ("json", GOOD + GOOD, 2, "name the file .jsonl"),
        ("json", '{"tests": []}', 1, "not a list of cases"),
        ("json", '[\n{"input": 1},\n{"input": Infinity}]', 3, "Write null"),
        ("yaml", "- input:\n\ta: 1", 2, "not tabs"),
        ("yaml", "- id: a\n  input: 1\n  id: b", 3, "`id` appears twice"),
        ("yaml", "- input: {{ name }}", 1, "in quotes"),
        ("yaml", "- input: !!python/name:os.getcwd", 1, "no meaning in JSON"),
        ("yaml", "- input: &loop [*loop]", 1, "no finished anchor"),
        ("yaml", "- id: é\n  input: \x1b[1m", 2, "U+001B"),
        ("csv", "id,message\na,hi", 1, "`input.message`"),
        ("csv", "id,input,expected\na,hi,x", 1, "`expect.KEY`"),
        ("csv", "id,input,critcal\na,hi,x", 2, "Change it to `critical`"),
        ("csv", "input,input.a\n1,2", 1, "set the same value"),
        ("csv", "INPUT.ACCOUNT\n1", 1, "capitals"),
        ("csv", "input,expect\nHello, you,x", 2, "more cells than the header"),
        ("csv", "input,expect\nHello", 2, "ends before the column `expect`"),
        ("csv", 'input,expect\na,b\n"open,x\nc,d', 3, "Close each quoted cell"),
        ("csv", table([["input"], ['{"a": 1}'], ["{'a': 2}"]]), 3, "not valid JSON"),
        ("csv", "id;input\na;1,234", 2, "`1,234` in `input` can be read in more than one way"),
        ("csv", "id;input\na;0,5\nb;1.234", 2, "more than one way"),
        ("csv", 'id,input\na,"0,5"', 2, "more than one way"),
        ("csv", "input,expect\na,1\nb,2\nc,n/a", 4, "`n/a` in `expect` is text"),
        *[(suffix, "\n", 1, "no cases") for suffix in ("jsonl", "json", "yaml", "csv")],
        ("json", "[]", 1, "no cases"),
        ("csv", "id,input\n", 1, "no cases"),
    ],
)
def test_a_fault_is_named_with_its_line_and_fix(suffix, text, line, words):
    with pytest.raises(InputError) as refused:
        cases(text, suffix)
    assert str(refused.value).startswith(f"set.{suffix}:{line}: ")
    assert words in str(refused.value)


def test_a_workbook_is_told_which_formats_are_read():
    with pytest.raises(InputError, match=r"Save it as \.jsonl"):
        read.read_cases(b"PK\x03\x04\xff", "set.xlsx")


def test_utf16_is_told_to_use_utf8():
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        read.read_cases(CSV.encode("utf-16"), "set.csv")


@pytest.mark.parametrize("depth", [150, 100_000])
@pytest.mark.parametrize("suffix", ["jsonl", "json", "yaml", "csv"])
def test_nesting_past_the_limit_is_refused(suffix, depth):
    value = "[" * depth + "]" * depth
    row = f'{{"input": {value}}}'
    with pytest.raises(InputError, match=r"more than 100 levels|maximum nesting depth"):
        cases({"jsonl": row, "csv": f"input\n{value}"}.get(suffix, f"[{row}]"), suffix)


@pytest.mark.parametrize(("copies", "words"), [(9, "aliases expand"), (1, "100 levels")])
def test_yaml_aliases_cannot_pass_the_limits(copies, words):
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * copies)}]" for n in range(150)]
    with pytest.raises(InputError, match=words):
        cases("\n".join(["a0: &a0 x", *levels, "input: *a150"]), "yaml")


def test_a_file_past_the_size_limit_is_refused():
    with pytest.raises(InputError, match="larger than 256 MiB"):
        read.read_cases(bytes(read.MAX_BYTES + 1), "set.jsonl")
