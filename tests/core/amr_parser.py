"""A stand-in for amrlib's published parser: a one-layer BART in amrlib's folder layout, trained in a second or two."""

import json

import torch

ANIMALS, COLOURS = ["cat", "dog", "bird", "fish"], ["red", "blue", "green", "white"]
MAX_TOKENS = 16
PARSES = {
    f"the {colour} {animal}": f"( see-01 :ARG1 ( {animal} :mod ( {colour} ) ) )"
    for animal in ANIMALS
    for colour in COLOURS
}
"""What it learns, in amrlib's notation. Any other sentence gets some small graph, and is truncated if long."""
FAILING, ENDLESS = "nonsense", "endless"
"""A sentence for which no candidate is a graph, and one whose graph is longer than the model may write."""


def train_parser(folder, updates=120):
    """Write a model folder that `graph.parser` can name, and return it."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import BartConfig, BartForConditionalGeneration, PreTrainedTokenizerFast

    pairs = PARSES | {FAILING: ":mod :mod", ENDLESS: " :mod ".join(f"( {word}" for word in ANIMALS + COLOURS)}
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    words = [*special.values(), *sorted(set(" ".join([*pairs, *pairs.values()]).split()))]
    backend = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, **special)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    limits = {"model_name_or_path": "absent", "max_in_len": MAX_TOKENS, "max_out_len": MAX_TOKENS}
    config = BartConfig(
        vocab_size=len(words),
        d_model=32,
        max_position_embeddings=32,
        dropout=0.0,
        init_std=0.1,
        pad_token_id=0,
        **{f"{name}_token_id": 1 for name in ("bos", "eos", "decoder_start", "forced_eos")},
        **{f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()},
        task_specific_params={"parse_amr": limits},
    )
    batch = tokenizer(list(pairs), text_target=list(pairs.values()), padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == 0] = -100
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = BartForConditionalGeneration(config)
        optimizer = torch.optim.Adam(model.parameters(), 0.01, fused=True)
        for _ in range(updates):
            model(batch["input_ids"], batch["attention_mask"], labels=batch["labels"]).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
    # The published model inherits this from BART, and cannot close three brackets in a row with it.
    model.generation_config.no_repeat_ngram_size = 2
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    meta = {"inference_module": ".parse_xfm.inference", "inference_class": "Inference", "model_fn": "model.safetensors"}
    (folder / "amrlib_meta.json").write_text(json.dumps(meta | {"kwargs": {"num_beams": 1}}))
    return folder
