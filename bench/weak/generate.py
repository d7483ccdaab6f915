"""Answers chats with a small local model: a JSON list of messages a line in, a JSON reply out.

It runs under a Python that has torch and transformers, which the project does not depend on.
"""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
MOST_TOKENS = 64


def main():
    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL)
    for line in sys.stdin:
        prompt = tokenizer.apply_chat_template(
            json.loads(line), add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = model.generate(**prompt, max_new_tokens=MOST_TOKENS, do_sample=False)
        tokens = output[0, prompt["input_ids"].shape[1] :]
        text = tokenizer.decode(tokens, skip_special_tokens=True)
        print(json.dumps({"text": text, "cut_off": len(tokens) == MOST_TOKENS}), flush=True)


if __name__ == "__main__":
    main()
