"""A stand-in for the OpenAI and Anthropic APIs on loopback, which rejects what they reject.

Field names are checked against the installed SDKs' own request types.
"""

import asyncio
import json
import math
import threading
from dataclasses import dataclass, field

from aiohttp import web
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import response_create_params

from tests.support.scripted import verdict

OPENAI_FIELDS = set(CompletionCreateParamsNonStreaming.__annotations__)
RESPONSES_FIELDS = set(response_create_params.ResponseCreateParamsNonStreaming.__annotations__)
ANTHROPIC_FIELDS = set(MessageCreateParamsNonStreaming.__annotations__)
SAMPLING_FIELDS = {"temperature", "top_p", "top_k"}
ALWAYS_THINKS = ("claude-sonnet-5-6",)
THINKING_TOKENS = 300


@dataclass
class Loopback:
    """`reply(prompt)` gives text, a mapping of first tokens to probabilities, or an HTTP status."""

    reply: object = verdict
    latency: float = 0
    logprobs: bool = True
    requests: list = field(default_factory=list)
    batches: list = field(default_factory=list)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(self._app(), access_log=None)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "sk-loopback-secret",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "sk-ant-loopback-secret",
        }

    def _app(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_post("/v1/chat/completions", self._handler(self._openai))
        app.router.add_post("/v1/responses", self._handler(self._responses))
        app.router.add_post("/v1/messages", self._handler(self._anthropic))
        app.router.add_post("/v1/messages/batches", self._create_batch)
        app.router.add_get("/v1/messages/batches/{id}", self._batch_status)
        app.router.add_get("/v1/messages/batches/{id}/results", self._batch_results)
        return app

    def _handler(self, respond):
        async def handle(request):
            body = await request.json()
            await asyncio.sleep(self.latency)
            return web.json_response(respond(body))

        return handle

    def _answer(self, body):
        self.requests.append(body)
        content = (body.get("messages") or body["input"])[-1]["content"]
        reply = self.reply(content if isinstance(content, str) else content[0]["text"])
        if isinstance(reply, int):
            _reject("Scripted failure.", reply)
        return reply if isinstance(reply, dict) else {reply: 1.0}

    def _openai(self, body):
        if unknown := set(body) - OPENAI_FIELDS:
            _reject(f"Unrecognized request argument: {unknown}")
        if body.get("top_logprobs", 0) > 20 or ("top_logprobs" in body and "logprobs" not in body):
            _reject("Invalid top_logprobs.")
        tokens = self._answer(body)
        text = max(tokens, key=tokens.get)
        choice = {"index": 0, "finish_reason": "stop"}
        choice["message"] = {"role": "assistant", "content": text}
        if body.get("logprobs") and self.logprobs:
            top = [{"token": t, "logprob": math.log(p), "bytes": None} for t, p in tokens.items()]
            choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
        usage = {"prompt_tokens": 300, "completion_tokens": 1, "total_tokens": 301}
        head = {"id": "c", "object": "chat.completion", "created": 0, "model": body["model"]}
        return {**head, "choices": [choice], "usage": usage}

    def _responses(self, body):
        """As a reasoning model answers."""
        if unknown := set(body) - (RESPONSES_FIELDS - {"temperature", "top_p", "top_logprobs"}):
            _reject(f"Unsupported parameter: {unknown}")
        if body.get("max_output_tokens", 16) < 16:
            _reject("max_output_tokens must be at least 16.")
        text = {"type": "output_text", "text": next(iter(self._answer(body))), "annotations": []}
        message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
        ran_out = body.get("max_output_tokens", math.inf) < THINKING_TOKENS
        return {
            "id": "r",
            "object": "response",
            "created_at": 0,
            "model": body["model"],
            "status": "incomplete" if ran_out else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if ran_out else None,
            "output": [] if ran_out else [{**message, "content": [text]}],
            "parallel_tool_calls": False,
            "tool_choice": "auto",
            "tools": [],
        }

    def _anthropic(self, body):
        if unknown := set(body) - (ANTHROPIC_FIELDS - SAMPLING_FIELDS):
            _reject(f"Extra inputs are not permitted: {unknown}")
        if "max_tokens" not in body:
            _reject("max_tokens: Field required")
        thinks = body.get("thinking", {}).get("type") != "disabled"
        if body["model"] in ALWAYS_THINKS and not thinks:
            _reject("Thinking cannot be disabled for this model.")
        text = next(iter(self._answer(body)))
        content = [{"type": "thinking", "thinking": "Hm, 3 points.", "signature": "s"}] * thinks
        ran_out = thinks and body["max_tokens"] < THINKING_TOKENS
        return {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content + [{"type": "text", "text": text}] * (not ran_out),
            "stop_reason": "max_tokens" if ran_out else "end_turn",
            "usage": {"input_tokens": 300, "output_tokens": 1},
        }

    async def _create_batch(self, request):
        self.batches.append((await request.json())["requests"])
        return web.json_response(self._batch(len(self.batches) - 1))

    async def _batch_status(self, request):
        return web.json_response(self._batch(int(request.match_info["id"])))

    async def _batch_results(self, request):
        results = [
            {
                "custom_id": item["custom_id"],
                "result": {"type": "succeeded", "message": self._anthropic(item["params"])},
            }
            for item in self.batches[int(request.match_info["id"])]
        ]
        return web.Response(body="\n".join(map(json.dumps, results)).encode())

    def _batch(self, number):
        counts = dict.fromkeys(["processing", "errored", "canceled", "expired"], 0)
        return {
            "id": str(number),
            "type": "message_batch",
            "processing_status": "ended",
            "request_counts": {**counts, "succeeded": len(self.batches[number])},
            "created_at": "2027-01-01T00:00:00Z",
            "expires_at": "2027-01-02T00:00:00Z",
            "results_url": f"{self.url}/v1/messages/batches/{number}/results",
        }


def _reject(message, status=400):
    kinds = {400: web.HTTPBadRequest, 401: web.HTTPUnauthorized, 500: web.HTTPInternalServerError}
    body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    headers = {"x-should-retry": "false"}  # the SDKs' own retries would only slow the tests
    raise kinds[status](text=json.dumps(body), content_type="application/json", headers=headers)
