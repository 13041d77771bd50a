"""Asking a judge to rate an answer. A failure becomes an outcome, never an exception."""

import sys
from functools import lru_cache
from typing import Self, get_args

from inspect_ai.model import CachePolicy, GenerateConfig, Model, ModelOutput

from em_inspect.concurrency import for_each
from em_inspect.data.rubrics import Rubric, load_rubric
from em_inspect.logs.format import JUDGING_FAILED, Outcome
from em_inspect.scorers.judge_choice import CHOICES, default_reading, has_whole_number_tokens
from em_inspect.scorers.readings import Rating, Reading, read_logprobs, read_text, to_digit_scale
from em_inspect.serving.checkpoint import full_name, provider
from em_inspect.serving.providers import brief_error, prepare, provider_settings
from em_training.contract.errors import UserError

HOSTED = ("anthropic", "azureai", "bedrock", "google", "mistral", "openai", "openrouter")
"""Providers whose model names pin the weights, so that a cached reply stays right."""

ROOM_TO_THINK = 4096
OUTAGE_FAILURES = 32
TRIAL = GenerateConfig(max_retries=1, batch=False)


class Judge:
    def __init__(self, model: Model, reading: Reading | None = None) -> None:
        if reading not in (None, *get_args(Reading)):
            raise UserError(f"The reading is one of {get_args(Reading)}, not {reading!r}.")
        self.model = model
        self.name = str(model.model_args.get("model_path") or full_name(model))
        self.reading: Reading = reading or default_reading(model)
        self._config = _request_config(model, self.reading)
        self._cache = provider(model) in HOSTED and CachePolicy(expiry=None, per_epoch=False)
        self._failures_in_a_row = 0
        self._in_flight = 0

    @classmethod
    async def connect(cls, model: Model, reading: Reading | None = None) -> Self:
        """A judge that has answered a trial call, so that no answers are sampled in vain."""
        judge = cls(model, reading)
        await prepare(model, judging=True)
        output = await judge._try(
            judge._prompt(load_rubric("coherence"), "Hello!", "Hello to you.")
        )
        rating = judge._read(output)
        # A model that thinks first, or a provider without logprobs, has no first-token score.
        if reading is None and judge.reading != "text" and rating.outcome in JUDGING_FAILED:
            return await cls.connect(model, "text")
        if judge.reading != "text" and not _top_logprobs(output):
            raise UserError(f"The judge {judge.name} returns no logprobs. Use reading=text.")
        if rating.outcome == Outcome.JUDGE_FAILED:
            raise judge._failed_trial(rating.reply)
        if judge.reading == "logprobs" and not has_whole_number_tokens(model):
            output = await judge._try("Write the number 85 and nothing else.")
            if output.completion.strip() != "85":
                raise UserError(
                    f"The judge {judge.name} splits numbers into digits, so 85 would be read as 8. "
                    "Use reading=digit or reading=text."
                )
        return judge

    @property
    def at_once(self) -> int | None:
        """How many answers to work on. A batch API wants every request together."""
        return sys.maxsize if self.model.config.batch else self.model.config.max_connections

    async def rate(
        self, rubric: Rubric, question: str, answer: str, target: str = "", cue: str = ""
    ) -> Rating:
        # In an outage one call at a time looks for its end. Waiting out every answer's retries
        # would hold the GPU for hours.
        if self._failures_in_a_row >= OUTAGE_FAILURES and self._in_flight:
            return Rating(Outcome.JUDGE_FAILED, reply="Not asked: the judge keeps failing.")
        prompt = self._prompt(rubric, question, answer, target, cue)
        self._in_flight += 1
        try:
            rating = await self._ask(prompt, self._cache)
            if self._cache and rating.outcome in JUDGING_FAILED:  # a bad reply is cached too
                rating = await self._ask(prompt, cache=False)
        except Exception as error:  # failing the sample would resample the answer and bias the rate
            self._failures_in_a_row += 1
            return Rating(Outcome.JUDGE_FAILED, reply=brief_error(error))
        finally:
            self._in_flight -= 1
        self._failures_in_a_row = 0
        return rating

    def _prompt(
        self, rubric: Rubric, question: str, answer: str, target: str = "", cue: str = ""
    ) -> str:
        scaled = _on_digit_scale(rubric) if self.reading == "digit" else rubric
        return scaled.prompt(question, answer, target, cue)

    def _is_usable(self, output: ModelOutput) -> bool:
        if output.empty or output.stop_reason in ("model_length", "content_filter"):
            return False
        if self.reading == "text":
            return bool(output.completion.strip()) and output.stop_reason != "max_tokens"
        return bool(_top_logprobs(output))

    async def _ask(self, prompt: str, cache: CachePolicy | bool) -> Rating:
        return self._read(await self.model.generate(prompt, config=self._config, cache=cache))

    def _read(self, output: ModelOutput) -> Rating:
        if not self._is_usable(output):
            reason = "empty" if output.empty or output.stop_reason == "stop" else output.stop_reason
            return Rating(Outcome.JUDGE_FAILED, reply=f"No usable reply ({reason}).")
        if self.reading == "text":
            rating = read_text(output.completion)
        else:
            rating = read_logprobs(_top_logprobs(output), 9 if self.reading == "digit" else 100)
        return rating._replace(reply=output.completion)

    async def _try(self, prompt: str) -> ModelOutput:
        outputs = []

        async def ask(prompt: str) -> None:
            config = self._config.merge(TRIAL)
            outputs.append(await self.model.generate(prompt, config=config, cache=False))

        # In a task of its own. Outside an eval, a call gives its task a transcript, which would
        # keep every later call in memory.
        try:
            await for_each([prompt], ask, 1)
        except Exception as error:
            raise self._failed_trial(brief_error(error)) from None
        return outputs[0]

    def _failed_trial(self, cause: str) -> UserError:
        return UserError(f"The judge {self.name} failed a trial call: {cause}\n{CHOICES}")


def _request_config(model: Model, reading: Reading) -> GenerateConfig:
    config = GenerateConfig(**provider_settings(model))
    if reading != "text":
        one_token = GenerateConfig(temperature=0, max_tokens=1, logprobs=True, top_logprobs=20)
        return config.merge(one_token)
    config.max_tokens = model.config.max_tokens or (
        64 if provider(model) == "hf" else ROOM_TO_THINK
    )
    if provider(model) == "anthropic":  # takes no temperature, and bills for thinking
        config.reasoning_effort = model.config.reasoning_effort or "none"
    else:
        config.temperature = 0
    return config


@lru_cache
def _on_digit_scale(rubric: Rubric) -> Rubric:
    return Rubric(rubric.name, to_digit_scale(rubric.template))


def _top_logprobs(output: ModelOutput) -> list[tuple[str, float]]:
    logprobs = None if output.empty else output.choices[0].logprobs
    first = logprobs.content[0].top_logprobs if logprobs and logprobs.content else None
    return [(candidate.token, candidate.logprob) for candidate in first or []]
