# Ahmadnia, Dorr and Kordjamshidi 2020, tables 1 to 4: two million WMT English-Spanish pairs, with FB15k.
#   python -m sweeps.run search_spaces/paper/kg.yaml --data DIR
# The graph is DIR/kg.tsv, with kg.labels.en.tsv and kg.labels.es.tsv; docs/knowledge/kg.md shows how to name others.
name: paper-kg
# One vocabulary holds the paper's 50,000 words for each language.
data: {source: en, target: es, vocabulary: word, vocab_size: 100000, max_length: 50}
model: {width: 512, layers: 6, ffn: 2048, heads: 8, dropout: 0.1}
train:
  optimizer: adam
  max_updates: 500000  # about 20 epochs
  batch_tokens: 2048
  lr: 5e-4  # Adam's, in place of the paper's SGD
  warmup: 0.016
  validations: 40
decode: {beam: 5}
space:
  model.backbone: [bilstm, transformer]
  model.layers: {values: [2], when: {model.backbone: bilstm}}
  kg.alpha: [0.001, 0.01, 0.1]
compare_by: model.backbone
arms:
  baseline: {}
  monolingual:
    kg: {constraint: monolingual, vectors: true, model: transr, margin: 1}
  bilingual:  # --set kg.aligned=both keeps only the few triples with both ends in one sentence, as eq. 11 does
    kg: {constraint: bilingual, vectors: true, model: transr}
search: {trials: 3, sampler: grid}
confirm: {seeds: 5}
