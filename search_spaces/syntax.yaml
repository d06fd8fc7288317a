# Do dependency word vectors and LSTM positions help? Runs on the built-in synthetic corpus; pass --data DIR for a real one.
name: syntax
data: {source: zh, target: en, vocab_size: 8000}
model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0.1}
train: {max_updates: 220, batch_tokens: 512, optimizer: adam, validations: 4, seed: 1}
radicals: {segmenter: entropy}  # the paper's Chinese is cut into words; here every arm's is
space:
  train.lr: {low: 1e-3, high: 1e-2, log: true}
arms:
  baseline: {}
  vectors:
    syntax: {pretrain: dependency}
    space:
      syntax.directed: [false, true]
  dtcl:
    syntax: {pretrain: dependency}
    space:
      syntax.lstm_positions: [source, both]
search: {trials: 3}
confirm: {seeds: 3}
