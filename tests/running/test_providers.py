import base64

import pytest

from stageblame.config.schema import Model
from stageblame.running.outcomes import Answer, Draw, Failure, RunStopped, Unmeasured
from tests.fakes.model import ANTHROPIC_KEY, OPENAI_KEY, Raw, anthropic_message, completion
from tests.running.harness import CLAUDE, GPT, ask, with_runner

HI = [{"role": "user", "content": "hi"}]
CLOSED = {
    "type": "object",
    "properties": {"n": {"type": "integer", "minimum": 1}},
    "required": ["n"],
    "additionalProperties": False,
}


def error(status, message="No.", **fields):
    return Raw(status, {"error": {"message": message, **fields}})


def test_nothing_is_sent_that_the_user_did_not_set(model):
    assert ask(schema=CLOSED).only == Answer("ok")

    (request,) = model.requests
    assert request.path == "/v1/chat/completions"
    assert request.body == {"model": "gpt-5-mini", "messages": HI}
    assert request.headers["Authorization"] == f"Bearer {OPENAI_KEY}"


@pytest.mark.parametrize("name", [GPT.name, CLAUDE.name])
def test_params_go_as_given_even_if_the_sdk_does_not_know_them(model, name):
    params = {"temperature": 0, "max_tokens": 50_000, "min_p": 0.1, "stop": None}
    ask(model=Model(name=name, params=params))

    assert model.requests[0].body == {"model": name.partition(":")[2], "messages": HI, **params}


def test_anthropic_gets_its_system_prompt_apart_and_only_text_blocks_are_read(model):
    blocks = [{"type": "thinking", "thinking": "Hm."}, *({"type": "text", "text": t} for t in ("a", "b"))]
    model.reply = lambda request: anthropic_message(blocks)
    messages = [{"role": "system", "content": "Be brief."}, *HI]

    assert with_runner(lambda runner: runner.ask(CLAUDE, messages, "p", Draw("s", "c", "0"))) == Answer("ab")
    (request,) = model.requests
    assert request.body == {
        "model": "claude-sonnet-4-5",
        "max_tokens": 8192,
        "system": "Be brief.",
        "messages": HI,
    }
    assert ANTHROPIC_KEY in str(request.headers)


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (CLOSED, True),
        (CLOSED | {"required": []}, False),
        (CLOSED | {"properties": {"n": {"type": "array", "items": {"type": "object"}}}}, False),
        ({"type": "array", "items": CLOSED}, False),
    ],
)
def test_a_schema_is_strict_only_where_openai_would_accept_that(model, schema, strict):
    ask(model=Model(name=GPT.name, structured_output=True), schema=schema)

    sent = model.requests[0].body["response_format"]
    assert sent == {
        "type": "json_schema",
        "json_schema": {"name": "output", "schema": schema, "strict": strict},
    }


def test_anthropic_gets_the_schema_that_it_supports_beside_the_users_effort(model):
    params = {"output_config": {"effort": "low"}}
    ask(model=Model(name=CLAUDE.name, structured_output=True, params=params), schema=CLOSED)

    sent = model.requests[0].body["output_config"]
    assert sent["effort"] == "low"
    assert sent["format"]["schema"]["required"] == ["n"]
    assert "minimum" not in sent["format"]["schema"]["properties"]["n"]


@pytest.mark.parametrize(
    ("which", "reply", "kind", "cause"),
    [
        (GPT, completion(None), "empty", "null content"),
        (GPT, completion(None, "tool_calls", tool_calls=[{}]), "empty", "calls a tool"),
        (GPT, completion(None, refusal="I cannot."), "refusal", "refused: I cannot."),
        (GPT, completion('{"a":', "length"), "cut off", "token limit"),
        (GPT, completion(None, "content_filter"), "refusal", "content filter"),
        (GPT, error(400, code="content_filter"), "refusal", "content filter"),
        (GPT, error(400, code="context_length_exceeded"), "rejected", "too long"),
        (GPT, error(400, type="exceed_context_size_error"), "rejected", "too long"),
        (GPT, Raw(413, "<html>Too large</html>"), "rejected", "too long"),
        (CLAUDE, anthropic_message([]), "empty", "no text"),
        (CLAUDE, anthropic_message([], "refusal"), "refusal", "refused"),
        (CLAUDE, anthropic_message([], "max_tokens"), "cut off", "token limit"),
        (CLAUDE, error(400, "prompt is too long: 210000 tokens"), "rejected", "too long"),
    ],
)
def test_a_reply_that_is_no_answer_is_a_cached_failure_with_its_cause(model, which, reply, kind, cause):
    model.reply = lambda request: reply
    failure = ask(model=which).only

    assert isinstance(failure, Failure)
    assert failure.kind == kind
    assert cause in failure.reason
    assert ask(model=which).only == failure
    assert len(model.requests) == 1


def test_a_bare_reply_from_a_compatible_server_is_read(model):
    model.reply = lambda request: Raw(
        200, {"choices": [{"message": {"content": "é"}, "finish_reason": "eos"}]}
    )

    assert ask().only == Answer("é")


@pytest.mark.parametrize(
    ("which", "reply", "cause"),
    [
        (GPT, error(401, code="invalid_api_key"), "Check OPENAI_API_KEY"),
        (GPT, Raw(400, [{"error": {"message": "API key not valid."}}]), "key was refused"),
        (GPT, error(429, type="insufficient_quota"), "billing"),
        (GPT, error(429, code="project_spend_limit_exceeded"), "billing"),
        (GPT, Raw(200, {"error": {"code": 402, "message": "No credit"}}), "billing"),
        (GPT, Raw(429, "Daily limit", {"Retry-After": "7200"}), "7,200 s"),
        (CLAUDE, error(400, "Your credit balance is too low"), "billing"),
        (CLAUDE, error(429, details={"error_code": "enforced_spend_limit_reached"}), "billing"),
    ],
)
def test_a_bad_key_or_a_spent_quota_stops_the_run_with_no_retry(model, which, reply, cause):
    model.reply = lambda request: reply
    results = ask(range(100), which, concurrency=4).results

    assert all(isinstance(result, RunStopped) and cause in str(result) for result in results)
    assert len(model.requests) <= 4


@pytest.mark.parametrize(
    ("reply", "most_requests"),
    [
        (error(404, "The model does not exist"), 4),
        (error(403, code="model_not_found"), 4),
        (error(400, "Unsupported parameter: 'temperature'"), 4),
        (error(400, "Something is wrong"), 30),
    ],
)
def test_a_retired_model_or_a_rejected_parameter_is_unmeasured_for_good(model, reply, most_requests):
    model.reply = lambda request: reply
    results = ask(range(100), Model(name=GPT.name, params={"temperature": 0}), concurrency=4).results

    assert all(isinstance(result, Unmeasured) and result.lasting for result in results)
    assert len(model.requests) <= most_requests


def test_cases_that_the_server_rejects_do_not_take_the_others_with_them(model):
    model.reply = lambda request: error(400, "Bad image") if int(request.text) < 5 else "ok"

    assert ask(range(20), concurrency=1).results[5:] == [Answer("ok")] * 15


def test_a_missing_key_stops_the_first_real_call(monkeypatch):
    # The address is the provider's own, so building a client at all is the fault here.
    monkeypatch.setattr("openai.AsyncOpenAI", None)
    stopped = ask().only

    assert isinstance(stopped, RunStopped)
    assert "OPENAI_API_KEY is not set" in str(stopped)


@pytest.mark.parametrize("name", [GPT.name, CLAUDE.name])
def test_a_local_server_needs_no_key(model, monkeypatch, name):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")

    assert ask(model=Model(name=name, base_url=model.url)).only == Answer("ok")
    assert "Authorization" not in model.requests[0].headers


def test_a_named_key_is_required_and_the_usual_one_is_not_sent_instead(model):
    assert "GATEWAY is not set" in str(ask(model=Model(name=GPT.name, api_key_env="GATEWAY")).only)
    assert not model.requests


def test_headers_come_from_the_environment_and_replace_the_sdks(model, monkeypatch):
    monkeypatch.setenv("PASS", "Custom abc\n")
    ask(model=Model(name=GPT.name, headers_env={"authorization": "PASS"}))

    assert model.requests[0].headers.get_all("Authorization") == ["Custom abc"]


def test_credentials_and_a_query_in_the_address_are_sent_but_do_not_name_the_answer(model):
    def at(password):
        url = model.url.replace("//", f"//me:{password}@") + f"/v1/?api-version=1&key={password}"
        return Model(name=GPT.name, base_url=url)

    ask(model=at("one"))
    ask(model=at("two"))

    (request,) = model.requests
    assert request.path == "/v1/chat/completions?api-version=1&key=one"
    assert request.headers["Authorization"] == f"Basic {base64.b64encode(b'me:one').decode()}"


def test_an_address_with_no_scheme_names_its_variable(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url.removeprefix("http://"))

    assert "OPENAI_BASE_URL for openai:gpt-5-mini is not a URL" in str(ask().only)


@pytest.mark.parametrize(("size", "cached"), [(1200, 0), (1200, 1024), (250_000, 0)])
def test_the_cost_is_what_the_price_list_gives(model, size, cached):
    import genai_prices

    usage = {"input_tokens": size - cached, "cache_read_input_tokens": cached, "output_tokens": 70}
    reply = anthropic_message([], version="claude-sonnet-4-5")
    model.reply = lambda request: Raw(200, reply.body | {"usage": usage})
    spent = ask("ab", CLAUDE).runner.usage

    one = genai_prices.Usage(input_tokens=size, cache_read_tokens=cached, output_tokens=70)
    assert spent.cost == pytest.approx(
        2 * float(genai_prices.calc_price(one, "claude-sonnet-4-5").total_price)
    )
    assert (spent.model_calls, spent.input_tokens, spent.output_tokens) == (2, 2 * size, 140)


def test_an_unknown_model_has_no_cost(model):
    assert ask(model=Model(name="openai:home-made")).runner.usage.cost is None


def test_plain_words_in_a_header_are_an_answer_where_the_prompt_offers_them(model, monkeypatch):
    monkeypatch.setenv("TEAM", "partner-escalations")
    model.reply = lambda request: "partner-escalations"
    asked = ask(["Pick sales or partner-escalations", "hi"], Model(name=GPT.name, headers_env={"X": "TEAM"}))

    assert asked.outputs == ["partner-escalations", "[redacted]"]
