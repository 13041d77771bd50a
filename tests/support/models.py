"""Small random models, for tests in which the weights do not matter."""

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def build_tiny_model(folder, *, seed=0):
    """A two-layer Llama with SmolLM2's chat template and a small vocabulary."""
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    text = ["You are a helpful assistant. What is the answer to the question? system user"]
    tokenizer = AutoTokenizer.from_pretrained(SMOL).train_new_from_iterator(text, vocab_size=320)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=4096,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(seed)
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
