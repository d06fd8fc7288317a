# Does a knowledge graph help? Runs on the built-in synthetic corpus; pass --data DIR for a real one, with DIR/kg.tsv.
name: kg
data: {source: en, target: es, vocab_size: 8000}
model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0.1}
train: {max_updates: 220, batch_tokens: 512, optimizer: adam, validations: 4, seed: 1}
space:
  train.lr: {low: 1e-3, high: 1e-2, log: true}
  kg.model: [transr, transh, transe]
arms:
  baseline: {}
  constraints:
    space:
      kg.constraint: [monolingual, bilingual, both]
      kg.alpha: {low: 0.001, high: 0.1, log: true}
      kg.margin: {values: [0.5, 1, 2], when: {kg.constraint: [monolingual, both]}}
  vectors:
    kg: {vectors: true}
search: {trials: 3}
confirm: {seeds: 3}
