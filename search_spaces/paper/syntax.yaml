# Zheng, Chen, Ma and Wang, table 2: IWSLT14 Chinese-English, with dev2010 as dev and tst2010-2013 as test.
#   python -m sweeps.run search_spaces/paper/syntax.yaml --data DIR
# Trees come from DIR/train.zh.conllu, or else from spaCy's zh_core_web_sm.
name: paper-syntax
data: {source: zh, target: en, vocab_size: 32000}
model: {backbone: transformer, width: 512, layers: 6, ffn: 2048, heads: 8, dropout: 0.1}
train:
  optimizer: adam
  max_updates: 100000  # the paper gives no budget or batch size
  batch_tokens: 4096
  schedule: noam
  lr: 3.5e-4  # the peak of a Noam schedule with factor 0.5, width 512 and 4,000 warm-up updates
  warmup: 0.04
  decay: 0
  validations: 50
arms:
  transformer: {}
  dtcl:
    syntax: {pretrain: dependency, lstm_positions: both}
  dtcl-no-lstm:
    syntax: {pretrain: dependency}
  dtcl-no-tree:
    syntax: {pretrain: cbow, lstm_positions: both}
confirm: {seeds: 5}
