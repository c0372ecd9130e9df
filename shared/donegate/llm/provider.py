"""Sends every model request. This is the only module that imports litellm."""

import asyncio
import json
import os
import re
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from donegate import telemetry
from donegate.core.masking.text import mask_text
from donegate.core.objects import Obj
from donegate.goal.usage import Usage
from donegate.llm.errors import ContextFull, ModelRejected, Outage
from donegate.llm.names import family, provider
from donegate.llm.wire import Message, incoming, outgoing
from donegate.settings.models import ModelSettings
from donegate.telemetry import Attributes

# Providers that OpenTelemetry's GenAI conventions name differently from litellm.
_PROVIDER_NAMES = {
    "gemini": "gcp.gemini",
    "vertex_ai": "gcp.vertex_ai",
    "bedrock": "aws.bedrock",
    "azure": "azure.ai.openai",
}


@dataclass(frozen=True)
class Completion:
    message: Message
    usage: Usage
    cut_off: bool


async def complete(
    role: str, model: str, messages: Sequence[Message], tools: Sequence[str], settings: ModelSettings
) -> Completion:
    """Send one request, without retries. Each tool is its definition as JSON text."""
    attributes: Attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDER_NAMES.get(provider(model), provider(model)),
        "gen_ai.request.model": model.removeprefix(f"{provider(model)}/"),
        "donegate.role": role,
    }
    await load()
    started = time.monotonic()
    with telemetry.span(
        f"chat {attributes['gen_ai.request.model']}", dict(attributes), kind="CLIENT"
    ) as span:
        completion = await _request(role, model, messages, tools, settings)
        for direction, tokens in (
            ("input", completion.usage.input_tokens),
            ("output", completion.usage.output_tokens),
        ):
            span[f"gen_ai.usage.{direction}_tokens"] = tokens
            telemetry.measure("tokens", tokens, attributes | {"gen_ai.token.type": direction})
    telemetry.measure("model", time.monotonic() - started, attributes)
    if completion.usage.cost is not None:
        telemetry.measure("cost", completion.usage.cost, attributes)
    return completion


async def _request(
    role: str, model: str, messages: Sequence[Message], tools: Sequence[str], settings: ModelSettings
) -> Completion:
    max_tokens = _max_output_tokens(model, settings)
    try:
        async with asyncio.timeout(settings.model_timeout):
            response = await _litellm().acompletion(
                model=model,
                messages=outgoing(messages, cache_marks=family(model) == "anthropic"),
                tools=[json.loads(tool) for tool in tools] or None,
                max_tokens=max_tokens,
                timeout=settings.model_timeout,
                max_retries=0,  # Hidden retries differ by provider, and would multiply ours.
                **_endpoint(model, settings),
            )
        choice = response.choices[0]
    except TimeoutError:
        raise Outage(f"{model} did not answer in {settings.model_timeout:g}s") from None
    except Exception as error:
        raise _convert_error(model, error, settings) from None
    message = incoming(choice.message.model_dump(exclude_none=True))
    usage = _usage(role, model, response)
    # With a tool call, litellm drops Ollama's reason for stopping. The token count still shows it.
    used_every_token = "tool_calls" in message and usage.output_tokens == max_tokens
    return Completion(message, usage, _stopped_early(choice) or used_every_token)


def _stopped_early(choice: Any) -> bool:
    """Whether the reply was truncated or filtered. litellm hides Gemini's reason behind `tool_calls`."""
    native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    reasons = {choice.finish_reason, _litellm().map_finish_reason(native or "stop")}
    return not reasons.isdisjoint({"length", "content_filter"})


async def load() -> Any:
    """Import litellm in a thread. That takes seconds, and the event loop must keep renewing leases."""
    return _litellm() if _litellm.cache_info().currsize else await asyncio.to_thread(_litellm)


@cache
def _litellm() -> Any:
    # Otherwise the import fetches price lists from the internet and loads any .env that it finds.
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
    )
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier")  # About litellm's own types.
    import litellm

    litellm.suppress_debug_info = True  # It prints to standard output, where our JSON goes.
    return litellm


def _max_output_tokens(model: str, settings: ModelSettings) -> int:
    # litellm.get_model_info would block the event loop while it asks Ollama or Hugging Face.
    known = _litellm().model_cost
    entry = known.get(model) or known.get(model.partition("/")[2]) or {}
    return min(settings.max_output_tokens, entry.get("max_output_tokens") or settings.max_output_tokens)


def _endpoint(model: str, settings: ModelSettings) -> Obj:
    """Return the custom API base, but only for the default model's provider, so other keys never go there."""
    if not settings.model_api_base or provider(model) != provider(settings.model or model):
        return {}
    # A local server needs no key, but OpenAI's client will not start without one.
    keyless = provider(model) == "openai" and not os.environ.get("OPENAI_API_KEY")
    return {"api_base": settings.model_api_base} | ({"api_key": "none"} if keyless else {})


def _usage(role: str, model: str, response: Any) -> Usage:
    return Usage(
        role=role,
        model=model,
        calls=1,
        input_tokens=response.usage.prompt_tokens,
        output_tokens=response.usage.completion_tokens,
        cost=_cost(model, response),
    )


def _cost(model: str, response: Any) -> float | None:
    """Return the cost in US dollars, or None if the price is unknown."""
    # For a model without a price, litellm raises or returns 0.0, depending on the provider.
    with suppress(Exception):
        return float(_litellm().completion_cost(response, model=model)) or None
    return None


def _convert_error(model: str, error: Exception, settings: ModelSettings) -> Exception:
    status = getattr(error, "status_code", 500)
    served_by = getattr(error, "llm_provider", None)
    text = re.sub(r"^(litellm\.\w+: )+", "", str(error)).partition("Traceback (most recent")[0]
    detail = " ".join(mask_text(text).split())[:400]
    if isinstance(error, _litellm().ContextWindowExceededError):
        return ContextFull(f"the request is too long for {model}: {detail}")
    # For OpenAI and Gemini, litellm reports a missing key as a server error.
    maybe_no_key = status == 500 and served_by in ("openai", "gemini")
    if status in (401, 403) or (maybe_no_key and not _has_key(model, settings)):
        return ModelRejected(f"{model} has no valid key; check the provider's *_API_KEY variable: {detail}")
    if status == 404 or (status == 400 and not served_by):
        return ModelRejected(f"{model} is not a known model; use litellm's name, provider/model: {detail}")
    if 400 <= status < 500 and status not in (408, 409, 429):
        return ModelRejected(f"{model} rejected the request: {detail}")
    return Outage(f"{model} is unavailable: {detail}", _retry_after(error))


def _has_key(model: str, settings: ModelSettings) -> bool:
    return bool(_litellm().validate_environment(model, **_endpoint(model, settings))["keys_in_environment"])


def _retry_after(error: Exception) -> float:
    value = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
    return float(value) if value.isdecimal() else 0
