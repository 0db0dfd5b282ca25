from pathlib import Path

import pytest
import yaml

from stageblame_bot.settings import Inputs

ROOT = Path(__file__).parents[2]
CONTAINER = yaml.safe_load((ROOT / "action.yml").read_text())
HOST = yaml.safe_load((ROOT / "action/host/action.yml").read_text())


def test_both_actions_offer_exactly_the_inputs_that_the_bot_reads():
    assert CONTAINER["inputs"] == HOST["inputs"]
    assert {name.replace("-", "_") for name in HOST["inputs"]} == set(Inputs.model_fields)
    assert HOST["runs"]["steps"][-1]["env"] == {
        f"INPUT_{name.upper().replace('-', '_')}": f"${{{{ inputs.{name} }}}}" for name in HOST["inputs"]
    }


def test_both_actions_declare_exactly_the_outputs_that_the_bot_sets(team):
    outputs = team.push({"README.md": "Help"}).outputs

    assert set(CONTAINER["outputs"]) == set(outputs)
    assert {name: output["value"] for name, output in HOST["outputs"].items()} == {
        name: f"${{{{ steps.bot.outputs.{name} }}}}" for name in outputs
    }


@pytest.mark.parametrize("name", [*HOST["inputs"], *HOST["outputs"]])
def test_docs_describe_each_input_and_output(name):
    assert f"| `{name}`" in (ROOT / "docs/action.md").read_text()
