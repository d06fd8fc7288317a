# The search behind search_spaces/multi30k-best.yaml: its recipe at a thirteenth of the budget, judged on dev alone.
#   python -m sweeps.run benchmarks/real/multi30k-search.yaml --data $SEMNMT_REFERENCE_DATA/multi30k-tok
extends: ../../search_spaces/multi30k-best.yaml
name: multi30k-search
train: {max_updates: 450, warmup: 0.08, validations: 1}
space:
  model.fix_norm: [false, true]
  model.norm: [layer, scale]
  train.lr: [0.007, 0.014]
  data.vocab_size: [5000, 10000]
search: {trials: 4, sampler: tpe, opening: 4}
confirm: {seeds: 0}
