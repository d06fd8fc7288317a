# Small trials on Multi30k, for benchmarks/search_live.py. Five validations give ASHA its rungs at 20% and 40%.
name: search-live
data: {source: en, target: de, vocab_size: 2000}
model: {backbone: transformer, heads: 4, ffn: 128}
train: {max_updates: 300, batch_tokens: 768, validations: 5}
decode: {beam: 2, length_slack: 1.0}
space:
  model.width: [32, 48, 64, 96]
  model.layers: [1, 2]
  model.dropout: [0.0, 0.1, 0.2]
  train.optimizer: [adam, muon]
  train.lr: {low: 1e-3, high: 5e-2, log: true}
  train.warmup: [0.03, 0.1, 0.3]
confirm: {seeds: 0}
tracking: {enabled: false}
