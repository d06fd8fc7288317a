# Does an AMR graph help? Runs on the built-in synthetic corpus; pass --data DIR for a real one.
name: amr
data: {source: en, target: vi, vocab_size: 8000}
model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0.1}
train: {max_updates: 240, batch_tokens: 512, optimizer: adam, validations: 4, seed: 1}
space:
  model.backbone: [lstm, bilstm, convs2s, lightconv, transformer]
  train.lr: {low: 1e-3, high: 1e-2, log: true}
arms:
  baseline: {}
  amr:
    graph: {source: amr, width: 64}
    space:
      graph.aggregator: [mean, gcn, max]
      graph.direction: [forward, backward, both]
      graph.layers: {low: 1, high: 4}
      graph.heads: {values: [1, 2, 4, 8], when: {model.backbone: [lightconv, transformer]}}
search: {trials: 5}
confirm: {seeds: 3}
