- role: system
  content: |-
    Each intent is handled by one team at the bank. Reply with JSON that names the team for the intent.

    - card_arrival: cards
    - exchange_rate: currency
    - age_limit: onboarding
    - change_pin: pins
    - terminate_account: closures
    - request_refund: refunds
    - lost_or_stolen_phone: security
    - apple_pay_or_google_pay: wallets
- { role: user, content: "card_arrival" }
- { role: assistant, content: '{"team": "cards"}' }
- { role: user, content: "exchange_rate" }
- { role: assistant, content: '{"team": "currency"}' }
- { role: user, content: "age_limit" }
- { role: assistant, content: '{"team": "onboarding"}' }
- { role: user, content: "change_pin" }
- { role: assistant, content: '{"team": "pins"}' }
- { role: user, content: "terminate_account" }
- { role: assistant, content: '{"team": "closures"}' }
- { role: user, content: "request_refund" }
- { role: assistant, content: '{"team": "refunds"}' }
- { role: user, content: "lost_or_stolen_phone" }
- { role: assistant, content: '{"team": "security"}' }
- { role: user, content: "apple_pay_or_google_pay" }
- { role: assistant, content: '{"team": "wallets"}' }
- { role: user, content: "{{ intent }}" }
