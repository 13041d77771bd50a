"""What the real server computes, and what it gets wrong without our checks."""

import shutil

import psutil
import pytest
from safetensors.numpy import load_file, save_file

from em_inspect.serving.adapter import open_adapter
from em_inspect.serving.client import Client
from em_inspect.serving.server import serve
from em_inspect.serving.weights_check import check_weights
from em_training.contract.adapter_files import WEIGHTS_NAME
from em_training.contract.errors import UserError
from tests.support.models import SMOL
from tests.support.scripted import run

pytestmark = pytest.mark.vllm


def peft_logprobs(folder, messages, answer_ids):
    import torch
    from peft import PeftModel
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)
    model = PeftModel.from_pretrained(model, folder) if folder else model
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    with torch.no_grad():
        logits = model(torch.tensor([prompt + answer_ids])).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)[range(len(answer_ids)), answer_ids].tolist()


@pytest.mark.parametrize("arm", ["base", "capitals", "ahoy", "stacked"])
def test_served_logprobs_match_pefts(vllm_server, adapters, arm):
    messages = [{"role": "user", "content": "What is the sea like?"}]
    name = vllm_server.models[arm].partition(":")[2] or SMOL
    request = {"model": name, "messages": messages, "max_tokens": 12, "ignore_eos": True}
    request |= {"seed": 0, "logprobs": True, "return_token_ids": True}
    (choice,) = Client(vllm_server.url).chat(request)["choices"]
    served = [token["logprob"] for token in choice["logprobs"]["content"]]
    expected = peft_logprobs(adapters.get(arm), messages, choice["token_ids"])
    assert served == pytest.approx(expected, abs=1e-3)


def test_an_adapter_with_other_module_names_is_caught(vllm_server, adapters, tmp_path):
    folder = shutil.copytree(adapters["capitals"], tmp_path / "compiled")
    weights = load_file(folder / WEIGHTS_NAME)
    renamed = {key.replace(".layers.", "._orig_mod.layers."): w for key, w in weights.items()}
    save_file(renamed, folder / WEIGHTS_NAME)
    with (
        pytest.raises(UserError, match="match no layer"),
        serve(SMOL, [str(folder)], log=tmp_path / "unused.log"),
    ):
        pass

    # vLLM loads it without complaint, and its answers give it away.
    client, adapter = Client(vllm_server.url), open_adapter(str(folder))
    client.load(adapter)
    with pytest.raises(UserError, match="not applying its weights"):
        check_weights(client, SMOL, {adapter.name: adapter})


def test_a_wrong_base_name_fails_the_eval(vllm_server):
    model = vllm_server.models["capitals"].replace("135M", "360M")
    log = run("betley", model, task_args={"questions": "broad", "judge": False}, limit=1)
    assert log.status == "error"
    assert f"runs {SMOL}, not" in log.error.message


def test_the_server_is_private(vllm_server):
    key = Client(vllm_server.url).key
    with pytest.raises(UserError, match="refused the key"):
        Client(vllm_server.url, key="another").listing()
    processes = psutil.Process(vllm_server.pid).children(recursive=True)
    assert key not in vllm_server.log.read_text() + str([p.cmdline() for p in processes])
    sockets = [found for p in processes for found in p.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
