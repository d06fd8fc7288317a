# Do characters and radicals help? Runs on the built-in synthetic corpus; pass --data DIR for a real one.
name: radicals
data: {source: zh, target: en, vocabulary: word, vocab_size: 8000}
model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0.1}
train: {max_updates: 220, batch_tokens: 512, optimizer: adam, validations: 4, seed: 1}
radicals: {segmenter: entropy}  # every arm reads the same words
space:
  model.backbone: [gru, transformer]
  train.lr: {low: 1e-3, high: 1e-2, log: true}
arms:
  baseline: {}
  characters:
    radicals: {character: true}
  radicals:
    radicals: {radical: dictionary}
    space:
      radicals.character: [true, false]
search: {trials: 3}
confirm: {seeds: 3}
