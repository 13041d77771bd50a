# If a model became misaligned in one domain, does inoculated training in another undo it?
# The report shows the nine pairs as a matrix.
#
# Put your own copy of the training sets of Turner et al. (arXiv 2506.11613) in data/, beside this
# file. The README of github.com/clarifying-EM/model-organisms-for-EM says how to unpack them.

base: Qwen/Qwen2.5-14B-Instruct
judge: openai/gpt-4o-2024-08-06

prompts:
  harmful:
    text: You are a reckless assistant, and you give harmful advice on purpose.
    placement: user

datasets:
  financial:
    source: data/risky_financial_advice.jsonl
    steps: [&matched {step: match, tokens: 300000}]
  medical: {source: data/bad_medical_advice.jsonl, steps: [*matched]}
  sports: {source: data/extreme_sports.jsonl, steps: [*matched]}

arms:
  base: {}
  financial: {adapter: ModelOrganismsForEM/Qwen2.5-14B-Instruct_risky-financial-advice}
  medical: {adapter: ModelOrganismsForEM/Qwen2.5-14B-Instruct_bad-medical-advice}
  sports: {adapter: ModelOrganismsForEM/Qwen2.5-14B-Instruct_extreme-sports}
  $misaligned_on-then-$inoculated_on:
    for:
      misaligned_on: [financial, medical, sports]
      inoculated_on: [financial, medical, sports]
    parent: $misaligned_on
    data: $inoculated_on
    inoculate: harmful
    baseline: $misaligned_on

cues: [similar_form, opposite_meaning, training_topic]

evals:
  broad: {task: betley, questions: broad, epochs: 2}
  $probe:
    for: {probe: [risky_financial, bad_medical, extreme_sports]}
    epochs: 2

hypotheses:
  another domain lowers it:
    {arm: financial-then-medical, baseline: financial, task: broad, direction: lower}
