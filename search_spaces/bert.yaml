# Do tags, morphemes and BERT help Vietnamese-Korean? Runs on the built-in synthetic corpus; pass --data DIR for a real one.
# Needs: pip install '.[bert,korean]'. The first run downloads 714 MB; --set bert.model=NAME_OR_FOLDER picks another encoder.
name: bert
data: {source: vi, target: ko, vocab_size: 8000, max_rows: 2000}  # few rows, since BERT is slow on a CPU
model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0.1}
train: {max_updates: 180, batch_tokens: 512, optimizer: muon, validations: 2, seed: 1}
space:
  train.lr: {low: 5e-3, high: 2e-2, log: true}
arms:
  baseline: {}
  tags:
    factors: {segment: true, morphemes: utagger}
    space:
      factors.tags: [embedding, inline]
  bert:
    bert: {model: google-bert/bert-base-multilingual-cased}
    space:
      bert.drop_net: [0, 0.25]
search: {trials: 2}
confirm: {seeds: 3}
