"""What a run has spent so far."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

_PRICE_STEP = 8000
"""Some prices rise with a request's size, at thresholds that are multiples of this many tokens."""


class Tokens(NamedTuple):
    input: int = 0
    """All of them, including those that the provider had cached."""
    output: int = 0
    cached: int = 0


@dataclass
class Usage:
    model_calls: int = 0
    code_calls: int = 0
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """An estimate in US dollars; None once a model's price is unknown."""

    def add_reply(self, url: str, model: str, tokens: Tokens | None) -> None:
        self.model_calls += 1
        if tokens is None:
            self.cost = None
            return
        self.input_tokens += tokens.input
        self.output_tokens += tokens.output
        if self.cost is not None:
            price = _price(url, model, tokens)
            self.cost = None if price is None else self.cost + price


def _price(url: str, model: str, tokens: Tokens) -> float | None:
    rates = _rates(url, model, tokens.input // _PRICE_STEP)
    return rates and sum(rate * count for rate, count in zip(rates, tokens, strict=True))


@functools.cache
def _rates(url: str, model: str, step: int) -> tuple[float, float, float] | None:
    """Dollars for each of `Tokens`, worked out once because a look-up is slow."""
    import genai_prices

    size = step * _PRICE_STEP + _PRICE_STEP // 2

    def rate(provider: str | None, **more: int) -> float:
        usage = genai_prices.Usage(input_tokens=size, **more)
        return float(genai_prices.calc_price(usage, model, provider_api_url=provider).total_price) / size

    # Behind a gateway the address says nothing, and the model's name has to do.
    for provider in (url, None):
        try:
            plain = rate(provider)
        except LookupError:
            continue
        return (
            plain,
            rate(provider, output_tokens=size) - plain,
            rate(provider, cache_read_tokens=size) - plain,
        )
    return None
