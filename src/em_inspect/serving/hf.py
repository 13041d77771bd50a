"""Make Inspect's `hf` provider sample as asked, and run fast on a CPU."""

from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput

GREEDY = GenerateConfig(temperature=1, top_k=1)  # transformers raises on temperature 0


def prepare_hf(model: Model) -> None:
    """Adjust the loaded model in place. A second call does nothing."""
    api: Any = model.api
    if "generate" in vars(api):
        return
    _reset_sampling(api.model)
    if api.model.device.type == "cpu" and not {"dtype", "torch_dtype"} & set(model.model_args):
        _speed_up_on_cpu(api.model)
    stock_generate = api.generate

    async def generate(
        input: list[ChatMessage], tools: list[Any], tool_choice: Any, config: GenerateConfig
    ) -> Any:
        if _overflows(api, input, config):
            return ModelOutput.from_content(model.name, "", stop_reason="model_length")
        if config.temperature == 0:
            config = config.merge(GREEDY)
        return await stock_generate(input, tools, tool_choice, config)

    api.generate = generate


def _reset_sampling(network: Any) -> None:
    """Drop the repository's sampling settings, and transformers' own top-k of 50."""
    from transformers import GenerationConfig

    token_ids = ("bos_token_id", "eos_token_id", "pad_token_id")
    kept = {name: getattr(network.generation_config, name) for name in token_ids}
    network.generation_config = GenerationConfig(do_sample=True, top_k=0, **kept)


def _speed_up_on_cpu(network: Any) -> None:
    """Use float32, in which an adapter can also be merged without losing any of it."""
    from peft.tuners.lora import LoraLayer

    network.float()
    for module in network.modules():
        if isinstance(module, LoraLayer):
            module.merge()


def _overflows(api: Any, messages: list[ChatMessage], config: GenerateConfig) -> bool:
    """Past its context, transformers goes on generating nonsense without an error."""
    context = getattr(api.model.config, "max_position_embeddings", None)
    prompt = api.tokenizer(api.hf_chat(messages, []), add_special_tokens=False).input_ids
    return context is not None and len(prompt) + (config.max_tokens or 0) > context
