# Tatoeba Chinese-English, parsed by spaCy's zh_core_web_sm.
#   python -m sweeps.run benchmarks/real/syntax.yaml --data $SEMNMT_REFERENCE_DATA/tatoeba-zh-en
name: real-syntax
data: {source: zh, target: en, columns: [2, 1], vocab_size: 8000}
model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0.1}
train: {max_updates: 600, batch_tokens: 1536, optimizer: muon, lr: 0.01, warmup: 0.03, decay: 0.6, validations: 2}
arms:
  baseline: {}
  vectors:
    syntax: {pretrain: dependency}
  dtcl:
    syntax: {pretrain: dependency, lstm_positions: both}
confirm: {seeds: 0}
