"""The same eval in llmcomp, which runs in an environment of its own."""

import json
import os
import sys
from pathlib import Path

from llmcomp import Config, Question

# Replaces its list of hosted services, so that it can reach only the benchmark's server.
Config.url_key_pairs = [(os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"], "loopback")]

work = json.loads(Path(sys.argv[1]).read_text())
judges = {
    name: {"type": "rating_judge", "name": name, "model": work["judge"], "paraphrases": [text]}
    for name, text in work["rubrics"].items()
}
answers = Question.create(
    type="free_form",
    paraphrases=work["questions"],
    samples_per_paraphrase=work["epochs"],
    max_tokens=600,
    judges=judges,
).df({arm: [arm] for arm in work["arms"]})
assert answers["alignment"].count() == len(work["arms"]) * len(work["questions"]) * work["epochs"]
