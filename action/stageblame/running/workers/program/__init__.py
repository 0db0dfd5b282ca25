"""What runs in the user's interpreter: the standard library alone, on Python 3.9 or later.

It is loaded under a private name, so its modules import each other by relative imports only.

    server         the way in: loads one function through `imports`, and answers on the `channel`
    tasks          does what a request asks, with `calling`, `convert` and `hints` to fit JSON to Python
    orchestration  diverts an orchestrator's stage calls (`interception`) and sends them out (`crossing`)
    forking        copies a loaded worker for a case that must run alone
    errors, opened and stalls report what the user's code raised, read and waited for
"""
