# The model that kg-dbp5l.yaml and kg-fb15k.yaml share, for 20,000 Europarl pairs scored on newstest2012.
data: {source: en, target: es, vocab_size: 2000}
model: {backbone: lightconv, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0}
# The baseline should reach twice the 2.7 BLEU of copying the source.
train: {max_updates: 1100, batch_tokens: 1536, optimizer: muon, lr: 0.01, warmup: 0.03, decay: 0.6, validations: 1}
confirm: {seeds: 0}
arms:
  baseline: {}
