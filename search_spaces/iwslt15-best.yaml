# Does AMR still help a strong baseline? IWSLT15 English-Vietnamese, with tst2012 as dev and tst2013 as test.
#   pip install '.[amr]' && python -m sweeps.run search_spaces/iwslt15-best.yaml
# The baseline is the recipe of Nguyen and Salazar 2019, who report 32.8 tokenised BLEU. It needs GPUs, and has not been
# trained to the end with semnmt. It downloads the corpus and amrlib's parser (492 MB).
name: iwslt15-best
data: {fetch: iwslt15-en-vi, source: en, target: vi, vocabulary: bpe, vocab_size: 8000}
model:
  backbone: transformer
  width: 512
  layers: 6
  ffn: 2048
  heads: 8
  norm: scale
  fix_norm: true
  dropout: 0.3
  attention_dropout: 0.3
  activation_dropout: 0.3
  word_dropout: 0.1
train:
  batch_tokens: 4096
  optimizer: adam
  lr: 3e-4
  plateau_factor: 0.8
  label_smoothing: 0.1
  clip_norm: 1.0
  # The budget and the rest of the schedule are our choice: a validation every 1,500 updates, and a short final decay.
  max_updates: 150000
  validations: 100
  warmup: 0.02
  plateau_patience: 3
  patience: 20
  decay: 0.05
decode: {beam: 4, length_penalty: 0.6}
arms:
  baseline: {}
  amr:
    graph: {source: amr, parser: amrlib-parser, direction: both, width: 128, layers: 2, heads: 8}
    space: {graph.aggregator: [mean, gcn, max]}
search: {trials: 3}
confirm: {seeds: 3}
