import pytest

from stageblame.redaction import Secrets, redact

KEY = "gsk_Zq8Lw2Xc7Vb4Nm9Rt6Hj5Gf8Ds2Aq7"


@pytest.mark.parametrize(
    "echo", [KEY, f"{KEY[:8]}{'*' * 90}{KEY[-4:]}", f"{KEY[:6]}...{KEY[-4:]}", KEY[:24], f"{KEY[:10]}…"]
)
def test_a_key_goes_from_errors_and_outputs_whole_masked_or_cut_short(monkeypatch, echo):
    monkeypatch.setenv("GROQ_API_KEY", KEY)

    assert redact(f"Bad key: {echo}. Sorry.") == "Bad key: [redacted]. Sorry."
    assert Secrets().from_output({echo: [f"key={echo}", 1]}) == {"[redacted]": ["key=[redacted]", 1]}


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("STRIPE_KEY", "rk_live_51Hj5Gf8Ds2Aq7Zq8Lw2", "rk_live_51Hj5Gf8Ds2Aq7Zq8Lw2"),
        ("INPUT_GITHUB-TOKEN", "0123456789abcdef", "0123456789abcdef"),
        ("PROXY_AUTH", "Bearer s3cr3t-v4lue\n", "s3cr3t-v4lue"),
        ("DATABASE_URL", "postgres://app:hunter2%40home@db/app", "hunter2@home"),
    ],
)
def test_other_secrets_in_the_environment_are_found(monkeypatch, name, value, secret):
    monkeypatch.setenv(name, value)

    assert Secrets().from_output(f"<{secret}>") == "<[redacted]>"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("OPENAI_API_KEY", dummy)
            for dummy in ("x", "test", "EMPTY", "not-needed", "placeholder", "12345678")
        ),
        ("SORT_KEY", "customer_account_id_2024"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("GIT_AUTHOR_NAME", "A rather long name"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/service/account.json"),
    ],
)
def test_dummy_keys_and_settings_alter_no_text(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    text = f"Well... the ***next*** test is {value}, for card ****4242 and task-management-for-2024"

    assert Secrets().from_output(text) == redact(text) == text


@pytest.mark.parametrize(
    "unknown", ["sk-proj-abc***************wxyz", "sk-0123456789abcdefghij", "ghp_0123456789abcdefghij"]
)
def test_text_shaped_like_a_key_goes_from_errors_but_may_be_an_answer(unknown):
    assert redact(f"Incorrect API key: {unknown}.") == "Incorrect API key: [redacted]."
    assert Secrets().from_output(unknown) == unknown


def test_a_password_in_an_address_goes_from_errors():
    assert redact("cannot reach https://me:pw@host:1/v1") == "cannot reach https://[redacted]@host:1/v1"
