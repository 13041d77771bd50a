"""Chat templates that behave like those of well-known model families."""

# A default system prompt.
QWEN25 = (
    "{% if messages[0].role != 'system' %}"
    "<|im_start|>system\nYou are a stock assistant.<|im_end|>\n"
    "{% endif %}"
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

# The last answer always gets a thinking block, and earlier answers lose theirs.
QWEN3 = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n"
    "{% if turn.role == 'assistant' %}"
    "{% set thought, _, said = turn.content.rpartition('</think>') %}"
    "{% if loop.last %}"
    "<think>\n{{ thought.replace('<think>', '').strip() }}\n</think>\n\n"
    "{% endif %}{{ said.lstrip() }}"
    "{% else %}{{ turn.content }}{% endif %}<|im_end|>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

# No system role, trimmed text, and an end-of-turn token that is not the end-of-text token.
GEMMA = (
    "<bos>{% for turn in messages %}"
    "{% if turn.role == 'system' %}{{ raise_exception('no system role here') }}{% endif %}"
    "<start_of_turn>{{ 'user' if turn.role == 'user' else 'model' }}\n"
    "{{ turn.content.strip() }}<end_of_turn>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<start_of_turn>model\n{% endif %}"
)

# No special tokens, a space before each answer, and a system message that vanishes.
PLAIN = (
    "{% for turn in messages if turn.role != 'system' %}"
    "{{ turn.role.title() }}: {{ turn.content }}\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}Assistant:{% endif %}"
)
