# The best Multi30k English-German model that trains within an hour on a laptop: 4+4 layers, 2.6 million parameters.
#   semnmt train search_spaces/multi30k-best.yaml --out models/multi30k-best
# Published scores are on the lower-cased, tokenised form of the corpus: pass that with --data to compare with them.
# benchmarks/real/multi30k-search.yaml chose the norms, the rate and the vocabulary, on dev.
name: multi30k-best
data: {fetch: multi30k, source: en, target: de, vocab_size: 10000}
model: {backbone: transformer, width: 128, layers: 4, ffn: 256, heads: 4, dropout: 0.2, norm: scale, fix_norm: true}
train:
  max_updates: 6000
  batch_tokens: 2048
  optimizer: muon
  lr: 0.014
  weight_decay: 0.05
  warmup: 0.02
  decay: 0.6
  average: moving
  validations: 6
confirm: {seeds: 0}
