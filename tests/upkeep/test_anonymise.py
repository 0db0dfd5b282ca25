import pytest

from stageblame.upkeep.anonymise import Anonymiser

PHONE, CARD = "+1 202 555 0101", "1000 0000 0000 0001"
KEY = "a1B2" * 6


@pytest.mark.parametrize(
    ("personal", "stand_in"),
    [
        *[(mail, "person1@example.com") for mail in ("ada.l+x@mail.co.uk", "o'neil@x.ie", "jörg@büro.de")],
        *[(number, PHONE) for number in ("+44 20 7946 0958", "+14155552671", "+1 (415) 555-2671")],
        *[(number, PHONE) for number in ("(415) 555-2671", "415-555-2671", "415.555.2671", "415 555 2671")],
        *[(number, PHONE) for number in ("020 7946 0958", "07700 900123", "06 12 34 56 78", "030/12345678")],
        *[(card, CARD) for card in ("4111 1111 1111 1111", "4111-1111-1111-1111", "5555555555554444")],
        *[(card, CARD) for card in ("3782 822463 10005", "378282246310005")],
        *[(start + KEY, "[key-1]") for start in ("sk-proj-", "ghp_", "sk_live_", "xoxb-")],
        ("AKIA" + "A1" * 8, "[key-1]"),
    ],
)
@pytest.mark.parametrize("around", ["{}", "Use {}.", "({}), thanks", "Yes,{} or", "请用{}谢谢"])
def test_a_personal_value_is_replaced_and_its_surroundings_stay(personal, stand_in, around):
    assert Anonymiser().clean(around.format(personal)) == around.format(stand_in)


@pytest.mark.parametrize(
    "ordinary",
    [
        "On 2026-03-14 at 10:30:00+01:00, 14.03.2026, 03/14/2026 or 01 02 2026, call me on 2026-03-15",
        "$1,234,567.89, 1 234 567,89 €, +1500.00, +1234567.89, 1.234.567 and 0.4111111111111111",
        "Order 4155552671, #415-555-2671, order number 415-555-2671, 112-4567890-1234567, INV-2026-000123",
        "Tracking 4111111111111111 and 4111111111111112 at 1767225600000",
        "Version 1.20.300, 192.168.100.200, ISBN 978-3-16-148410-0, 550e8400-e29b-41d4-a716-446655440000",
        "My password is wrong, token: expired. See @support, react@18.2.0 and sk-learn-is-a-library-too",
        "Clone git@github.com:acme/site.git and open logo@2x.png",
        {"order_id": "4111111111111111", "amount": 4155552671, "max_tokens": 100},
        {"phone": "iPhone 15", "card": "visa", "token": "running"},
    ],
    ids=str,
)
def test_ordinary_values_are_left_alone(ordinary):
    assert Anonymiser().clean(ordinary) == ordinary


def test_one_value_has_one_stand_in_however_it_is_written_and_wherever_it_stands():
    given = "I am Ada@x.org, not b@x.org: 4155552671, password: hunter22"
    emitted = {"phoneNumber": "+1 415 555 2671", "ada@x.org": ["b@x.org"], "was": "hunter22"}
    cleaned = Anonymiser().clean([given, emitted])
    assert cleaned == [
        f"I am person1@example.com, not person2@example.com: {PHONE}, password: [key-1]",
        {"phoneNumber": PHONE, "person1@example.com": ["person2@example.com"], "was": "[key-1]"},
    ]
    assert Anonymiser().clean(cleaned) == cleaned


@pytest.mark.parametrize(
    ("value", "cleaned"),
    [
        ("My number is 4155552671.", f"My number is {PHONE}."),
        ("电话13812345678谢谢", f"电话{PHONE}谢谢"),
        ({"client_secret": "onlyletters"}, {"client_secret": "[key-1]"}),
        ({"token": "abcdefghijKLMNOPQRSTuv"}, {"token": "[key-1]"}),
        ({"card": 4111111111111111}, {"card": 1000000000000001}),
    ],
    ids=str,
)
def test_a_marked_value_is_replaced_by_one_of_its_own_shape(value, cleaned):
    assert Anonymiser().clean(value) == cleaned


def test_a_field_or_a_word_can_mark_bare_digits():
    value = {"mobile": 4155552671, "text": "Call me on 2125550000.", "api_key": KEY}
    assert Anonymiser().clean(value) == {
        "mobile": 12025550101,
        "text": "Call me on +1 202 555 0102.",
        "api_key": "[key-1]",
    }
