# A small Transformer that learns Multi30k English-German in minutes on one core.
name: multi30k
data: {fetch: multi30k, source: en, target: de, vocab_size: 8000}
model: {backbone: transformer, width: 128, layers: 4, ffn: 256, heads: 4, dropout: 0.1}
train:
  max_updates: 3000
  batch_tokens: 1536
  optimizer: muon
  lr: 0.01
  warmup: 0.03
  decay: 0.6
  validations: 4
