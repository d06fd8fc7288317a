# 5,000 Vietnamese-Korean pairs of the Ulsan Parallel Corpora, of which dev and test take 500 each.
#   python -m sweeps.run benchmarks/real/bert.yaml --data $SEMNMT_REFERENCE_DATA/upc-vi-ko
name: real-bert
data: {source: vi, target: ko, vocab_size: 4000}
model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0.2}
train: {max_updates: 400, batch_tokens: 1536, optimizer: muon, lr: 0.01, warmup: 0.03, decay: 0.6, validations: 2}
arms:
  baseline: {}
  tags:
    factors: {segment: true, tags: embedding, morphemes: utagger}
  bert:
    bert: {model: google-bert/bert-base-multilingual-cased}
confirm: {seeds: 0}
