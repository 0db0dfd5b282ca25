import pytest

CONFIG = """
model = "openai:small"

[[stages]]
name = "echo"
prompt = "echo.md"
contract = "echo.json"
fixtures = "echo.csv"
"""
FILES = {
    "stageblame.toml": CONFIG,
    "echo.md": "{{ text }}",
    "echo.json": {"type": "object"},
    "echo.csv": "id,input.text,expect.n\na,hello,1\n",
}


def test_a_spreadsheets_cells_reach_the_model_unchanged_and_are_scored(project, model):
    sheet = (
        "Cases for March;;\r\n\r\nID ; Input ; Expect\r\n"
        '1;"{""text"": ""{{ 7 * 7 }} {# <b>\\""é\\""</b>""}";"{""n"": 1}"\r\n'
        '2;"{""text"": ""plain""}";"{""n"": 2}"\r\n;;\r\n'
    )
    project.commit(
        FILES | {"echo.csv": sheet.encode("utf-8-sig"), "echo.json": b'\xef\xbb\xbf{"type": "object"}'}
    )
    model.reply = lambda request: {"n": 1}
    result = project.run()
    assert sorted(request.text for request in model.requests) == ["plain", '{{ 7 * 7 }} {# <b>"é"</b>']
    assert result.stage("echo")["frozen"]["correctness"]["head"] == 0.5


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"echo.csv": "id,input.text\n"}, "echo.csv:1: the set has no cases"),
        ({"echo.csv": "id,input.text\na,x\na,y\n"}, "echo.csv:3: the id `a` is repeated"),
        ({"echo.csv": "id,input.txt\nc-9,x\n"}, "echo.csv:2: case c-9 does not fit the prompt"),
        ({"echo.csv": None}, "stageblame.toml:7: "),
        ({"echo.json": '{"type": "object",\n"requried": ["n"]}'}, "echo.json:2: `requried`"),
        ({"stageblame.toml": CONFIG + "strikt = true"}, "stageblame.toml:8: unknown key `strikt`"),
        ({"stageblame.toml": CONFIG.replace('contract = "echo.json"', "")}, "echo.csv:2: in case `a`"),
    ],
    ids=[
        "empty",
        "repeated id",
        "missing variable",
        "missing file",
        "contract",
        "unknown key",
        "no contract",
    ],
)
def test_a_fault_in_a_file_ends_the_check_before_any_call(project, model, files, message):
    project.commit(FILES)
    project.write({"echo.md": "Say {{ text }}", **files})
    result = project.check()
    assert (result.exit_code, model.requests) == (2, [])
    assert message in " ".join(result.stderr.split())
