# Tatoeba Chinese-English. Every arm reads the entropy segmenter's words.
#   python -m sweeps.run benchmarks/real/radicals.yaml --data $SEMNMT_REFERENCE_DATA/tatoeba-zh-en
name: real-radicals
data: {source: zh, target: en, columns: [2, 1], vocab_size: 8000}
model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4, dropout: 0.1}
train: {max_updates: 600, batch_tokens: 1536, optimizer: muon, lr: 0.01, warmup: 0.03, decay: 0.6, validations: 2}
radicals: {segmenter: entropy}
arms:
  baseline: {}
  radicals:
    radicals: {character: true, radical: dictionary}
  components:
    radicals: {character: true, radical: components}
confirm: {seeds: 0}
