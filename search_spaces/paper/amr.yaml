# Nguyen, Pham and Dinh 2021, tables 2 to 6: IWSLT15 English-Vietnamese, with tst2012 as dev and tst2013 as test.
#   pip install '.[amr]' && python -m sweeps.run search_spaces/paper/amr.yaml
# It downloads the corpus and amrlib's parser (492 MB), and parses the English once.
name: paper-amr
data: {fetch: iwslt15-en-vi, source: en, target: vi, vocab_size: 8000}
model: {width: 512, layers: 6, ffn: 2048, heads: 8, kernel: 3, dropout: 0.3}
# The paper gives no budget, batch size or dropout.
train: {optimizer: adam, max_updates: 30000, batch_tokens: 4096, warmup: 0.05, validations: 30}
decode: {beam: 5}
graph: {parser: amrlib-parser, width: 128, layers: 2, heads: 8}
space:
  model.backbone: [lstm, bilstm, convs2s, lightconv, transformer]
  # The paper's convolutional models have 4 blocks; it gives no depth for its LSTMs.
  model.layers: {values: [2, 4], when: {model.backbone: [lstm, bilstm, convs2s, lightconv]}}
  # Its rates for lightconv, for the transformer, and for the rest.
  train.lr: [2e-4, 5e-4, 1e-3]
compare_by: model.backbone
arms:
  baseline: {}
  amr:
    graph: {source: amr, direction: both}
    space: {graph.aggregator: [mean, gcn, max]}
  amr-forward:
    graph: {source: amr, direction: forward}
    space: {graph.aggregator: [mean, gcn, max]}
  amr-backward:
    graph: {source: amr, direction: backward}
    space: {graph.aggregator: [mean, gcn, max]}
  song:
    graph: {source: amr, encoder: grn, layers: 9, embedding: none}
search: {trials: 6}
confirm: {seeds: 5}
