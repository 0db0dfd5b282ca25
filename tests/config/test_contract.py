import json

import pytest

from stageblame.config.contract import check_schema
from stageblame.errors import InputError


def check(schema):
    check_schema(schema, json.dumps(schema, indent=2), "c.json")


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "object", "requried": ["a"]}, "c.json:3: `requried` .* Change it to `required`"),
        ({"properties": {"a": {"max_length": 3}}}, "c.json:4: `max_length` .* Change it to `maxLength`"),
        ({"type": "object", "properties": {"a": {"type": "str"}}}, "c.json:5: unknown type .* `string`"),
        ({"minimum": "0.5"}, 'c.json:2: `minimum` is not valid: "0.5" is not of type "number"'),
        ({"category": "billing"}, "c.json:1: the file is not a JSON Schema"),
        ({"$ref": "#/$defs/gone"}, "leads nowhere"),
    ],
)
def test_a_faulty_schema_is_refused_with_its_line(schema, message):
    with pytest.raises(InputError, match=message):
        check(schema)


def test_only_keywords_are_checked_for_spelling():
    schema = {"properties": {"types": {"const": {"requird": 1}, "x-enums": 1, "nullable": True}}}
    check(schema)
    with pytest.raises(InputError, match="`requird`"):
        check(schema | {"requird": 1})


def test_a_reference_to_a_url_is_never_fetched(model):
    connections = []
    model.verify_request = lambda *request: connections.append(request)
    with pytest.raises(InputError, match="nothing is fetched"):
        check({"$ref": f"{model.url}/schema.json"})
    assert connections == []
