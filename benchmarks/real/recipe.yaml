# Which recipe should be the default? The default model, for equal time, on a corpus that the recipe was not tuned on.
#   python -m sweeps.run benchmarks/real/recipe.yaml --data $SEMNMT_REFERENCE_DATA/iwslt15-en-vi
name: recipe
data: {source: en, target: vi, vocab_size: 4000}
train: {max_updates: 500, validations: 1}
decode: {beam: 1}
arms:
  adam:
    train: {optimizer: adam, max_updates: 560}
    space: {train.lr: [0.003, 0.01]}
  muon:
    train: {optimizer: muon}
    space: {train.lr: [0.003, 0.01]}
search: {sampler: grid, trials: 2}
confirm: {seeds: 0}
