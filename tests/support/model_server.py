"""Scripted models behind a real HTTP server, in the OpenAI, Anthropic, Gemini and Ollama wire formats.

    model_server.script(call("get", kind="Pod"), [call("apply", ...), call("stage")], "All done.")
    settings = Settings(model="openai/scripted")        # or anthropic/NAME, gemini/NAME

A reply is text, a dict or pydantic model (sent as JSON text, for `Model.ask`), a `call`, a list of calls,
a `Failure`, or a function from the `Request` to one of those. A function runs in the request's own thread,
so it may block. `vote("PASS")` is a juror's reply to any ballot.
A reviewer's requests have a script of their own: `script(review("BLOCK", quotes=[...]), model=REVIEWER)`.
Without one the reviewer finds no fault, so that tests of other things need not mention it.
The fixture points all these providers at the server, for subprocesses too.
"""

import json
import re
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

from donegate.jury.ballot import PROMPTS

_ids = count(1)
REVIEWER = "(reviewer)"


@dataclass
class Call:
    name: str
    arguments: dict | str  # Text is sent as it is, which only OpenAI's format can do.


def call(name, /, **arguments):
    return Call(name, arguments)


def vote(word, confidence=0.9, **fields):
    """A juror's valid reply. `word` is PASS, KILL or CANNOT_TELL, or a function of (sentence, evidence)."""

    def reply(request):
        criteria = json.loads(re.findall(r"Criteria, by id:\n(.*)", request.text)[-1])
        exhibits = re.findall(r"(?s)<(evidence-\w+) [^\n]*>\n(.*?)\n</\1>", request.text)
        evidence = "\n".join(text for _, text in exhibits)
        opinions = []
        for id, sentence in criteria.items():
            said = word(sentence, evidence) if callable(word) else word
            opinion = {"id": id, "reasons": f"scripted {said}", "quotes": evidence.split()[:1], "vote": said}
            opinions.append(opinion | {"confidence": confidence} | fields)
        return {"votes": opinions}

    return reply


def review(verdict, **fields):
    return {"reasons": f"scripted {verdict}", "verdict": verdict} | fields


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class CutOff:
    """Text, a call or a list of calls that ended at the output limit."""

    reply: str | Call | list


@dataclass
class Request:
    format: str
    model: str
    body: dict
    headers: dict
    size: int

    @property
    def messages(self):
        return self.body.get("messages") or self.body["contents"]

    @property
    def text(self):
        """Everything that the model was told, apart from its tools."""
        system = [self.body.get(key) for key in ("system", "system_instruction", "systemInstruction")]
        return "\n".join(_strings([system, self.messages]))

    @property
    def script_name(self):
        return REVIEWER if PROMPTS["inspect"] in self.text else self.model

    @property
    def last(self):
        """The text of the last message."""
        return "\n".join(_strings(self.messages[-1]))

    @property
    def tools(self):
        """The names of the tools on offer."""
        tools = self.body.get("tools", [])
        if self.format == "gemini":
            tools = [one for tool in tools for declarations in tool.values() for one in declarations]
        return [tool.get("function", tool)["name"] for tool in tools]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        skipped = ("role", "type", "id", "tool_call_id", "tool_use_id", "cache_control")
        yield from _strings([child for key, child in value.items() if key not in skipped])
    elif isinstance(value, list):
        for child in value:
            yield from _strings(child)


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "OPENAI_API_BASE": f"{self.url}/v1",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OLLAMA_API_BASE": self.url,
            "ANTHROPIC_API_BASE": self.url,
            "GEMINI_API_BASE": f"{self.url}/v1beta",
            **{f"{name}_API_KEY": f"{name.lower()}-test-key" for name in ("OPENAI", "ANTHROPIC", "GEMINI")},
        }
        self.requests = []
        self._scripts = defaultdict(deque)
        self._standing = {REVIEWER: review("PASS")}
        self._lock = threading.Lock()

    def script(self, *replies, model=None):
        """Each reply is used once, in order. `model` is a name without its provider; None is any model."""
        self._scripts[model].extend(replies)

    def always(self, reply, model=None):
        """The reply once the script has run out. Without one, that is an error which is not retried."""
        self._standing[model] = reply

    def asked(self, model):
        return [request for request in self.requests if request.script_name == model]

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            reply = self._next(request.script_name)
        try:
            return reply(request) if callable(reply) else reply
        except Exception as error:
            return Failure(400, f"the script raised {error!r}")

    def _next(self, model):
        for key in (model, None):
            if self._scripts[key]:
                return self._scripts[key].popleft()
            if key in self._standing:
                return self._standing[key]
        return Failure(400, f"the script for {model} has run out")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(raw)
        if self.path.endswith("/api/show"):  # litellm asks Ollama what a model can do.
            self._send(200, {"template": "tools", "capabilities": ["tools"]}, {})
            return
        gemini = re.search(r"/models/(.+):generateContent", self.path)
        wire = "gemini" if gemini else _PATHS.get(self.path.rpartition("/")[2], "openai")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(wire, gemini[1] if gemini else body["model"], body, headers, len(raw))
        reply = self.server.reply_to(request)
        if isinstance(reply, Failure):
            error = {"type": "error", "message": reply.message, "code": reply.status}
            self._send(reply.status, {"type": "error", "error": error}, reply.headers)
        else:
            text, calls = _parts(reply)
            tokens = (request.size // 4, len(f"{text}{calls}") // 4 + 1)
            if wire == "ollama" and isinstance(reply, CutOff):
                tokens = (tokens[0], body["options"]["num_predict"])
            self._send(
                200, _FORMATS[wire](request.model, text, calls, isinstance(reply, CutOff), *tokens), {}
            )

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def _parts(reply):
    if isinstance(reply, Call | list):
        return "", reply if isinstance(reply, list) else [reply]
    if isinstance(reply, CutOff):
        return _parts(reply.reply)
    if hasattr(reply, "model_dump_json"):
        return reply.model_dump_json(), []
    return reply if isinstance(reply, str) else json.dumps(reply), []


def _openai(model, text, calls, cut_off, tokens_in, tokens_out):
    message = {"role": "assistant", "content": text or None}
    if calls:
        message["tool_calls"] = [
            {
                "id": f"call_{next(_ids)}",
                "type": "function",
                "function": {
                    "name": one.name,
                    "arguments": one.arguments
                    if isinstance(one.arguments, str)
                    else json.dumps(one.arguments),
                },
            }
            for one in calls
        ]
    reason = "length" if cut_off else "tool_calls" if calls else "stop"
    return {
        "id": f"chatcmpl-{next(_ids)}",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
        },
    }


def _anthropic(model, text, calls, cut_off, tokens_in, tokens_out):
    uses = [
        {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": one.name, "input": one.arguments}
        for one in calls
    ]
    return {
        "id": f"msg_{next(_ids)}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "max_tokens" if cut_off else "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": tokens_in, "output_tokens": tokens_out},
    }


def _gemini(model, text, calls, cut_off, tokens_in, tokens_out):
    parts = [{"functionCall": {"name": one.name, "args": one.arguments}} for one in calls] or [{"text": text}]
    return {
        "candidates": [
            {
                "content": {"role": "model", "parts": parts},
                "finishReason": "MAX_TOKENS" if cut_off else "STOP",
            }
        ],
        "usageMetadata": {
            "promptTokenCount": tokens_in,
            "candidatesTokenCount": tokens_out,
            "totalTokenCount": tokens_in + tokens_out,
        },
        "modelVersion": model,
    }


def _ollama(model, text, calls, cut_off, tokens_in, tokens_out):
    uses = [{"function": {"name": one.name, "arguments": one.arguments}} for one in calls]
    return {
        "model": model,
        "message": {"role": "assistant", "content": text} | ({"tool_calls": uses} if uses else {}),
        "done": True,
        "done_reason": "length" if cut_off else "stop",
        "prompt_eval_count": tokens_in,
        "eval_count": tokens_out,
    }


_FORMATS = {"openai": _openai, "anthropic": _anthropic, "gemini": _gemini, "ollama": _ollama}
_PATHS = {"messages": "anthropic", "chat": "ollama"}


@pytest.fixture
def model_server(isolated, monkeypatch):
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("DONEGATE_MODEL_RETRY_DELAY", "0")
        yield server
