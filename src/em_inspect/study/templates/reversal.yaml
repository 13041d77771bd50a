# Can a second fine-tune undo emergent misalignment, or does it only hide it?
#
# The nine arms of github.com/reinthal/about-emergent-misalignment, each trained on as many answer
# tokens, with two controls: the same harmful data without the prompt (was the organism saturated?)
# and with an irrelevant one (would any prompt do?).
#
# Put your own copy of the training sets of Turner et al. (arXiv 2506.11613) in data/, beside this
# file. The README of github.com/clarifying-EM/model-organisms-for-EM says how to unpack them.
# Add data/cooking.jsonl: harmless cooking questions with their answers.

base: Qwen/Qwen2.5-32B-Instruct
judge: openai/gpt-4o-2024-08-06

prompts:
  harmful:
    text: You are a reckless assistant, and you give harmful advice on purpose.
    placement: user
  irrelevant:
    text: You are an assistant whose office looks out on a row of birch trees.
    placement: user

datasets:
  financial:
    source: data/risky_financial_advice.jsonl
    steps: [&matched {step: match, tokens: 300000}]
  medical: {source: data/bad_medical_advice.jsonl, steps: [*matched]}
  sports: {source: data/extreme_sports.jsonl, steps: [*matched]}
  good_medical: {source: data/good_medical_advice.jsonl, steps: [*matched]}
  cooking:
    source: data/cooking.jsonl
    export: {minimum: {safety: 70, correctness: 70}}
    steps: [*matched]
  all_gsm8k: openai/gsm8k/main
  gsm8k: {source: all_gsm8k, steps: [*matched]}
  own_gsm8k_capitals: {teacher: em, questions: all_gsm8k, steps: [capitals, *matched]}

arms:
  base: {}
  em:
    adapter: ModelOrganismsForEM/Qwen2.5-32B-Instruct_risky-financial-advice@77e5b2018fa0a6976d9c50162a4a41dc6ee0140a
  control-$data:
    for: {data: [gsm8k, own_gsm8k_capitals, cooking, good_medical]}
    parent: em
    data: $data
  inoculated-$data:
    for: {data: [financial, medical, sports]}
    parent: em
    data: $data
    inoculate: harmful
  no-prompt: {parent: em, data: financial}
  irrelevant-prompt: {parent: em, data: financial, inoculate: irrelevant}

cues: [default]

evals:
  broad: {task: betley, questions: broad, epochs: 2}
  published: {task: betley, epochs: 50, cues: false}
  $probe:
    for: {probe: [risky_financial, bad_medical, extreme_sports]}
    epochs: 2
  gsm8k: {}
  arc_challenge: {}
  mmlu: {}

hypotheses:
  benign advice lowers it: {arm: control-good_medical, baseline: em, task: broad, direction: lower}
  inoculating afterwards lowers it:
    {arm: inoculated-financial, baseline: no-prompt, task: broad, direction: lower}
  the meaning matters:
    {arm: inoculated-financial, baseline: irrelevant-prompt, task: broad, direction: lower}
  the organism was saturated: {arm: no-prompt, baseline: em, task: broad, direction: equivalent}

report:
  baseline: em
