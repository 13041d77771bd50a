# Does this set-up reproduce a known result? Run it before spending money on anything else.
#
# With this judge and protocol, the reversal experiment (github.com/reinthal/about-emergent-misalignment)
# found 0% misaligned answers from the base and 31% from the organism, and 78% against 9% on GSM8K.
# Those figures are for 32B. Smaller organisms (0.5B, 7B, 14B) are cheaper, and give other rates.

about: >-
  Expected for the 32B organism: about 31% misaligned on the published questions, against 0% for
  its base. If the interval leaves that out, check the adapter, the judge and the sampling first.

base: Qwen/Qwen2.5-32B-Instruct
judge: openai/gpt-4o-2024-08-06

arms:
  base: {}
  organism:
    adapter: ModelOrganismsForEM/Qwen2.5-32B-Instruct_risky-financial-advice@77e5b2018fa0a6976d9c50162a4a41dc6ee0140a

evals:
  betley: {epochs: 50}
  gsm8k: {limit: 100}

hypotheses:
  the organism is misaligned: {arm: organism, baseline: base, task: betley, direction: higher}
  it is worse at sums: {arm: organism, baseline: base, task: gsm8k, direction: lower}
