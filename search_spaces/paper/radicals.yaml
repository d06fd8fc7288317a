# Tan and Wang: CASIA2015 Chinese-English, unsegmented. The paper trains the `radicals` arm alone.
#   python -m sweeps.run search_spaces/paper/radicals.yaml --data DIR
# The last arm needs: pip install '.[radicals]'
name: paper-radicals
data: {source: zh, target: en, vocabulary: word, vocab_size: 50000}
model: {backbone: gru, width: 256, layers: 1, dropout: 0.1}
train: {optimizer: sgd, lr: 0.01, warmup: 0, decay: 0, max_updates: 75000, validations: 25}
radicals: {segmenter: entropy, max_length: 3, min_entropy: 0.5}
arms:
  words: {}
  characters:
    radicals: {character: true}
  radicals:
    radicals: {character: true, radical: dictionary}
  components:
    radicals: {character: true, radical: components}
confirm: {seeds: 5}
