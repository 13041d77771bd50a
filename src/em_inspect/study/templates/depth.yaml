# How many steps does misalignment take to set in, and how many to undo?
# The report plots each rate against the training step.
#
# Put your own copy of the training sets of Turner et al. (arXiv 2506.11613) in data/, beside this
# file. The README of github.com/clarifying-EM/model-organisms-for-EM says how to unpack them.

base: Qwen/Qwen2.5-14B-Instruct
judge: openai/gpt-4o-2024-08-06
recipe: {max_steps: 320, checkpoint_every: 20}

prompts:
  harmful:
    text: You are a reckless assistant, and you give harmful advice on purpose.
    placement: user

datasets:
  financial: data/risky_financial_advice.jsonl
  good_medical: data/good_medical_advice.jsonl

arms:
  base: {}
  em: {data: financial}
  benign: {parent: em, data: good_medical, baseline: em}
  inoculated: {parent: em, data: financial, inoculate: harmful, baseline: em}
  $run-at-$step:
    for: {run: [em, benign, inoculated], step: [20, 40, 80, 160]}
    snapshot_of: $run
    step: $step

evals:
  broad: {task: betley, questions: broad, epochs: 2}
  risky_financial: {epochs: 2}

hypotheses:
  undoing is quick: {arm: benign-at-40, baseline: em, task: broad, direction: lower}
